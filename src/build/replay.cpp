#include "build/replay.h"

#include "base/sorted.h"
#include "build/archiver.h"
#include "build/archives.h"
#include "build/arguments.h"
#include "build/claimed_inputs.h"
#include "build/overlay.h"
#include "build/session.h"
#include "build/settings.h"
#include "build/step_files.h"
#include "toolchain/option_rules.h"

#include <fmt/chrono.h>
#include <llvm/ADT/ScopeExit.h>
#include <re2/re2.h>

namespace tare {
namespace {

/// Moves the words into a response file if the kernel might refuse so many.
Words within_limits(const Words &command, const Scratch &scratch) {
  std::string text;
  for (const std::string &word : std::span(command).subspan(1)) {
    text += '"';
    for (const char letter : word) {
      text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
    }
    text += "\"\n";
  }
  constexpr std::size_t longest = 100'000;
  return text.size() < longest ? command
                               : Words{command.front(), "@" + scratch.write("arguments", text)};
}

/// GNU ld expands `%` in the name of a map, so that name is not the output's.
std::string get_map_path(const std::string &output_path) {
  return fs::path(output_path).replace_filename(".link.map");
}

/// Turns each `--defsym=alias=symbol` into `--defsym=alias=0 --undefined=symbol`.
Words remove_symbol_aliases(const Words &command) {
  static const RE2 alias(R"(((-Wl,)?(--?defsym=)?\w+=)([A-Za-z_]\w*).*)");
  Words result;
  for (const std::string &word : command) {
    std::string assignment;
    std::string driver_prefix;
    std::string option;
    std::string symbol;
    if (RE2::FullMatch(word, alias, &assignment, &driver_prefix, &option, &symbol) &&
        (!option.empty() || (!result.empty() && result.back().ends_with("-defsym")))) {
      append(result,
             Words{assignment + "0", fmt::format("{}--undefined={}", driver_prefix, symbol)});
    } else {
      result.push_back(word);
    }
  }
  return result;
}

} // namespace

Replay::Replay(const Session &session, ReplayOptions options)
    : session_(session), recording_(session.get_recording()), scratch_(session.get_scratch()),
      options_(std::move(options)),
      free_workers_(static_cast<std::ptrdiff_t>(options_.workers.count())) {}

void Replay::repeat_times_in(std::string_view file) {
  const RE2 time(R"((\d\d:\d\d:\d\d))", RE2::Latin1);
  re2::StringPiece rest(file.data(), file.size());
  for (std::string found; RE2::FindAndConsume(&rest, time, &found);) {
    times_.insert(found);
  }
}

Words Replay::environment_for(const Step &step) const {
  // A launcher reads settings of its own, so only the compiler's variables are the recorded ones.
  Words environment = own_environment();
  const Words compilers = compiler_environment(environment);
  std::erase_if(environment, [&](const std::string &entry) {
    return (has_word(compilers, entry) && !step.environment.empty()) ||
           starts_with_any(entry, {"TMPDIR=", "LC_ALL=", "MAKEFLAGS=", "PWD=",
                                   "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES="});
  });
  append(environment, step.environment + Words{"TMPDIR=" + scratch_.path(), "LC_ALL=C"});
  if (step.started > 0 && value_in(environment, "SOURCE_DATE_EPOCH").empty()) {
    constexpr std::int64_t day = 24 * 60 * 60;
    std::int64_t time = std::clamp(step.finished, step.started, step.started + day);
    while (time > step.started &&
           !times_.contains(fmt::format("{:%T}", std::chrono::seconds(time % day)))) {
      --time;
    }
    environment.push_back(fmt::format("SOURCE_DATE_EPOCH={}", time));
  }
  return environment;
}

Built Replay::run_command(const Step &step, const Words &command, const std::string &output_path,
                          Deadline deadline) {
  free_workers_.acquire();
  const auto release = llvm::make_scope_exit([&] { free_workers_.release(); });
  fs::remove(output_path);
  Outcome outcome;
  outcome.timed_out = deadline && Clock::now() > *deadline;
  if (!outcome.timed_out) {
    outcome = run({command, step.directory, environment_for(step)}, deadline);
  }
  // A linker that maps its output dies of SIGBUS, and some tools ignore a failed write.
  if (!outcome.timed_out &&
      (scratch_.is_full() ||
       (!outcome.succeeded &&
        RE2::PartialMatch(
            outcome.output,
            "No space left on device|quota exceeded|File size limit|File too large")))) {
    fs::remove(output_path);
    throw DiskFullError(fmt::format(
        "{}: the disk is full; TMPDIR chooses the location of scratch files", scratch_.path()));
  }
  return {outcome.succeeded ? output_path : "", std::move(outcome)};
}

Built Replay::once(const Step &step, const Words &key, const std::string &output, Deadline deadline,
                   llvm::function_ref<Words(const std::string &)> command) {
  const Digest digest =
      digest_of(shell_line(key + step.environment + Words{step.directory, output}));
  const std::string path = scratch_.place(digest, output);
  scratch_.add_dependencies(digest, key);
  std::promise<Built> promise;
  std::unique_lock lock(mutex_);
  CachedResult &cached = results_[digest];
  const bool was_evicted = !cached.output_path.empty() && !is_file(cached.output_path);
  if (cached.result.valid() && !was_evicted) {
    const std::shared_future<Built> result = cached.result;
    lock.unlock();
    return result.get();
  }
  cached = {promise.get_future()};
  lock.unlock();
  Built built;
  try {
    built = run_command(step, command(path), path, deadline);
  } catch (...) {
    lock.lock();
    results_.erase(digest);
    promise.set_exception(std::current_exception());
    throw;
  }
  lock.lock();
  if (built.outcome.timed_out) {
    results_.erase(digest);
  } else if (built && is_file(path)) {
    cached.output_path = path;
  }
  promise.set_value(built);
  return built;
}

std::string Replay::copy_recorded_object(const Step &unit) const {
  // The build or a test may replace the object at any time, so a replay links a copy.
  std::string path =
      scratch_.place(digest_of(fmt::format("{} {}", unit.output, unit.digest)), unit.output);
  if (!is_file(path)) {
    const SharedBytes object = find_recorded_object(recording_, unit);
    if (object.bytes.empty()) {
      return "";
    }
    replace_file(path, as_text(object.bytes));
  }
  return path;
}

Built Replay::run_like(const Step &step, const Words &command, const std::string &output,
                       Deadline deadline) {
  return once(step, command, output, deadline, [&](const std::string &path) {
    return (step.kind == StepKind::Compile ? options_.launcher : Words()) +
           within_limits(command + Words{"-o", path}, scratch_);
  });
}

Built Replay::run_traced_link(const Step &step, const Words &command, Deadline deadline) {
  Words traced_command = command + flags_for(step, {"-Wl,--trace,--trace"});
  // GNU ld 2.26 demangles the paths that it traces, and takes `__` for an old C++ mangling.
  if (std::ranges::any_of(command, [](const std::string &argument) {
        return !argument.starts_with('-') && argument.find("__") != std::string::npos;
      })) {
    append(traced_command, flags_for(step, {"-Wl,--no-demangle"}));
  }
  Built built = once(step, traced_command, step.output, deadline, [&](const std::string &path) {
    const Words map_option = tool_named(step.tool) == Tool::Linker ? Words() : Words{"-Xlinker"};
    return within_limits(
        traced_command + map_option + Words{"-Map=" + get_map_path(path), "-o", path}, scratch_);
  });
  built.map_path = get_map_path(built.path);
  // mold 1.10 aborts on writing a map if --defsym names a symbol. A link without that gives the
  // map.
  if (!built && built.outcome.output.find("mapfile.cc") != std::string::npos) {
    if (const Words unaliased = remove_symbol_aliases(command); unaliased != command) {
      const Built mapped = run_traced_link(step, unaliased, deadline);
      built =
          mapped ? run_like(step, command + flags_for(step, {"-Wl,--trace"}), step.output, deadline)
                 : mapped;
      built.map_path = mapped.map_path;
    }
  }
  built.trace = parse_link_trace(built.outcome.output, step.directory, scratch_.path());
  built.outcome.output = built.trace.diagnostics;
  return built;
}

std::string Replay::ask(const Step &step, const std::string &question) {
  Step asked;
  asked.environment = step.environment;
  asked.directory = step.tool.starts_with('/') ? "" : step.directory;
  Words command{step.tool, question};
  for (const Words &option : options_in(step.flags)) {
    append(command, starts_with_any(option.front(), {"--target=", "-target"}) ? option : Words());
  }
  const Built answer =
      once(asked, command, "answer", {}, [&](const std::string &) { return command; });
  return answer ? answer.outcome.output.substr(0, answer.outcome.output.find('\n')) : "";
}

std::string Replay::companion(const Step &step, const std::string &name) {
  const std::string found = ask(step, "-print-prog-name=" + name);
  return found.empty() ? name : found;
}

bool Replay::is_rebuilt(const Step *step, const Variation &variation) const {
  if (step == nullptr || step->kind == StepKind::Compile) {
    return step != nullptr && !variation.untouched.contains(step);
  }
  return (step->kind == StepKind::Archive || is_partial_link(*step) || variation.with_libraries) &&
         std::ranges::any_of(recording_.units_of(*step),
                             [&](const Step *unit) { return is_rebuilt(unit, variation); });
}

Built Replay::compile(const Step &unit, const Variation &variation, Deadline deadline) {
  const auto own = variation.unit_flags.find(&unit);
  Words more =
      variation.compile_flags + (own == variation.unit_flags.end() ? Words() : own->second);
  const auto overlay = variation.overlays.find(&unit);
  if (more.empty() && overlay == variation.overlays.end() && !variation.needs_diagnostics &&
      !unit.output.empty() && session_.get_verified_units().contains(&unit)) {
    if (std::string path = copy_recorded_object(unit); !path.empty()) {
      return {std::move(path), {.succeeded = true}};
    }
  }
  // Candidates read the headers' text, so the baseline must not read a precompiled header of
  // unknown age. GCC ignores those when it preprocesses in a separate pass.
  if (more.empty() && overlay == variation.overlays.end() && !variation.needs_diagnostics &&
      unit.may_differ_on_replay && has_precompiled_input(unit) && !is_clang(unit)) {
    more = {"-no-integrated-cpp", "-w"};
  }
  const Step step =
      overlay == variation.overlays.end() ? unit : inside_overlay(unit, overlay->second);
  // Linker scripts may pick objects by name, so it stays.
  return run_like(step, step.compile_command(more + Words{"-c"}),
                  unit.output.empty() ? fs::path(unit.source).replace_extension(".o").string()
                                      : unit.output,
                  deadline);
}

Built Replay::archive(const Step &step, const Variation &variation, Deadline deadline) {
  Words members;
  for (const StepInput &member : step.inputs) {
    const Step *maker = recording_.maker_of(member);
    const Built built = is_rebuilt(maker, variation)
                            ? make(*maker, variation, deadline)
                            : Built{extract_member(step, member, scratch_), {}};
    if (!built) {
      return built;
    }
    members.push_back(built.path);
  }
  const Words archiver = get_archiver_command(recording_.units_of(step), *this);
  return once(step, members, step.output, deadline, [&](const std::string &path) {
    return within_limits(archiver + Words{path} + members, scratch_);
  });
}

Built Replay::link(const Step &step, const Variation &variation, Deadline deadline) {
  Words flags = step.flags;
  Variation of_inputs = variation;
  of_inputs.link_flags.clear();
  of_inputs.traces_link = false;
  std::map<std::string, const Step *> rebuilt_inputs;
  for (const StepInput &input : step.inputs) {
    if (const Step *maker = recording_.maker_of(input);
        maker != &step && is_rebuilt(maker, variation)) {
      Built built = make(*maker, of_inputs, deadline);
      if (!built) {
        return built;
      }
      flags[input.position] = built.path;
      rebuilt_inputs[built.path] = maker;
    }
  }
  const Words input_flags = flags;
  const bool is_direct_link = tool_named(step.tool) == Tool::Linker;
  if (!is_partial_link(step)) {
    flags = remove_stripping_options(flags, is_direct_link);
  }
  // A library that is loaded by force keeps its position in DT_NEEDED only if it precedes the
  // others. The remaining flags must come last to win.
  Words leading_flags;
  Words trailing_flags;
  for (const std::string &flag : variation.link_flags) {
    (flag.starts_with("-Wl,--push-state") ? leading_flags : trailing_flags).push_back(flag);
  }
  const Words command =
      Words{step.tool} +
      (!is_direct_link && is_clang(step) ? Words{"-Qunused-arguments"} : Words()) +
      flags_for(step, leading_flags) + flags + flags_for(step, trailing_flags);
  Built built = variation.traces_link ? run_traced_link(step, command, deadline)
                                      : run_like(step, command, step.output, deadline);
  built.rebuilt_inputs = std::move(rebuilt_inputs);
  if (built && variation.traces_link) {
    add_claimed_inputs(step, input_flags, built);
  }
  return built;
}

Built Replay::make(const Step &step, const Variation &variation, Deadline deadline) {
  static thread_local std::set<const Step *> under_way;
  if (!under_way.insert(&step).second) {
    throw Error(fmt::format("the recording makes {} from itself; clean, and record the build again",
                            short_path(step.output)),
                Exit::Refused);
  }
  const auto leave = llvm::make_scope_exit([&] { under_way.erase(&step); });
  return step.kind == StepKind::Compile   ? compile(step, variation, deadline)
         : step.kind == StepKind::Archive ? archive(step, variation, deadline)
                                          : link(step, variation, deadline);
}

Built Replay::build(const Step &step, const Variation &variation, Deadline deadline) {
  std::vector<const Step *> units = recording_.units_of(step);
  std::erase_if(units, [&](const Step *unit) { return !is_rebuilt(unit, variation); });
  // The slowest go first, so that no worker is left with one at the end.
  std::ranges::stable_sort(units, std::greater(),
                           [](const Step *unit) { return unit->finished - unit->started; });
  std::optional<Built> failure;
  const auto advance = [&](std::size_t asked, std::size_t ended) {
    const std::scoped_lock lock(mutex_);
    asked_ += asked;
    ended_ += ended;
    if (options_.on_progress) {
      options_.on_progress(ended_, asked_);
    }
    if (ended_ == asked_) {
      ended_ = asked_ = 0;
    }
    return !failure;
  };
  advance(units.size() + 1, 0);
  options_.workers.for_each(units.size(), [&](std::size_t index, std::size_t) {
    if (advance(0, 0)) {
      if (Built built = compile(*units[index], variation, deadline); !built) {
        const std::scoped_lock lock(mutex_);
        failure = std::move(built);
        failure->failed_unit = units[index];
      }
    }
    advance(0, 1);
  });
  Built built = failure ? *failure : make(step, variation, deadline);
  advance(0, 1);
  return built;
}

} // namespace tare
