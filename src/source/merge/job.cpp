#include "source/merge/job.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/compile_commands.h"
#include "build/old_location.h"
#include "build/partial_link.h"
#include "build/preprocess.h"
#include "build/settings.h"
#include "build/validate/post_link.h"
#include "source/globs.h"
#include "source/merge/duplicate_entries.h"
#include "source/merge/isolation.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace tare::merge {
namespace {

std::vector<Step> steps_of_database(const std::string &path, const Step &call, const Words &flags) {
  std::vector<Step> steps = read_compile_commands(path);
  if (steps.empty()) {
    throw Error(fmt::format("{}: lists no source", path));
  }
  for (Step &unit : steps) {
    if (!is_file(unit.source_path())) {
      throw Error(fmt::format("{}: is listed in {}, but does not exist",
                              short_path(unit.source_path()), path));
    }
    for (const Words &option : options_in(flags)) {
      append(unit.flags, is_for_linking(option) ? Words() : option);
    }
  }
  refuse_copied_database(path, steps);
  remove_duplicate_entries(steps, path, has_word(flags, "-shared"));
  for (Step &unit : steps) {
    unit.output.clear();
    unit.digest = digest_of(shell_line(unit.compile_command({unit.directory}) + unit.environment));
  }
  Step link = call;
  link.kind = StepKind::Link;
  const auto cxx = std::ranges::find(steps, "c++", &Step::language);
  link.tool = (cxx == steps.end() ? steps.front() : *cxx).tool;
  link.output = "a.out";
  for (const Step &unit : steps) {
    link.inputs.push_back({"", unit.digest, link.flags.size()});
    link.flags.push_back(unit.source);
  }
  const std::vector<Step> given = steps_of_call(call, machine_options(steps.front()) + flags);
  append(link.flags, given.empty() ? Words() : given.back().flags);
  steps.push_back(std::move(link));
  return steps;
}

std::string common_folder(const std::vector<Step> &steps) {
  fs::path folder = fs::path(steps.front().source_path()).parent_path();
  for (const Step &step : steps) {
    while (step.kind == StepKind::Compile && !is_under(step.source_path(), folder)) {
      folder = folder.parent_path();
    }
  }
  return is_under(folder, fs::current_path()) ? fs::current_path() : folder;
}

/// Divides `units` into `job.merged` and `job.left_out`. Throws Error if one of `excluded_patterns`
/// matches no unit, or if no C unit is left.
void select_units(Job &job, const std::vector<const Step *> &units,
                  const Words &excluded_patterns) {
  const Globs exclusions("--exclude", excluded_patterns, job.root());
  job.merged.clear();
  job.left_out.clear();
  Words paths;
  for (const Step *unit : units) {
    paths.push_back(unit->source_path());
    (unit->language == "c" && !exclusions.match(paths.back()) ? job.merged : job.left_out)
        .push_back(unit);
  }
  exclusions.require_matches(paths, "source of the program");
  require_merged_unit(job);
}

/// Throws Error if `symbol` occurs in none of `units`, before or after preprocessing.
void require_kept_symbol(const std::string &symbol, const std::vector<const Step *> &units) {
  const RE2 identifier(R"((^|\W))" + RE2::QuoteMeta(symbol) + R"((\W|$))", RE2::Latin1);
  const auto occurs_in = [&](std::string_view text) {
    return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), identifier);
  };
  const auto occurs_in_source = [&](const Step *unit) {
    return is_file(unit->source_path()) && occurs_in(as_text(map_file(unit->source_path()).bytes));
  };
  // A unit that cannot be preprocessed is reported when it is compiled.
  const auto may_occur_in_expansion = [&](const Step *unit) {
    const std::optional<std::string> text = preprocess_unit(*unit);
    return !text || occurs_in(*text);
  };
  if (std::ranges::none_of(units, occurs_in_source) &&
      std::ranges::none_of(units, may_occur_in_expansion)) {
    throw Error(fmt::format("--keep: '{}' matches no symbol in the sources", symbol));
  }
}

} // namespace

std::shared_ptr<const Recording> make_up_recording(const Words &files, const Words &flags,
                                                   const std::string &compiler) {
  for (const std::string &file : files) {
    static_cast<void>(map_file(file));
  }
  Words command = without_wrappers(split_words(compiler));
  command.resize(std::max<std::size_t>(command.size(), 1), "cc");
  Step call;
  call.directory = fs::current_path();
  call.tool = command.front().find('/') == std::string::npos
                  ? command.front()
                  : fs::absolute(command.front()).string();
  call.environment = compiler_environment(own_environment());
  const Words all_flags =
      expand_response_files(Words(command.begin() + 1, command.end()) + flags, call.directory);
  Words sources;
  for (const std::string &file : files) {
    sources.push_back(as_operand(file));
  }
  Words arguments = sources + all_flags;
  std::erase(arguments, "-c");
  std::vector<Step> steps = llvm::StringRef(files.front()).ends_with_insensitive(".json")
                                ? steps_of_database(files.front(), call, all_flags)
                                : steps_of_call(call, arguments);
  if (steps.size() < 2) {
    throw Error(
        fmt::format("{}: is no C source, compilation database or recorded target", files.front()));
  }
  if (std::ranges::count(steps, "c++", &Step::language) != 0 &&
      steps.back().tool.find("++") == std::string::npos) {
    append(steps.back().flags, Words{"-lstdc++", "-lm"});
  }
  steps.back().digest = 1;
  std::string root = common_folder(steps);
  return std::make_shared<Recording>(std::move(root), std::move(steps));
}

void treat_as_unlinked(Job &job) {
  std::ranges::copy_if(
      job.link.kind == StepKind::Link && job.target == nullptr ? job.link.flags : Words(),
      std::back_inserter(job.libraries),
      [](const std::string &word) { return word.starts_with("-l") && word.size() > 2; });
  job.link = partial_link_of(job.link, *job.merged.front());
  job.is_unlinked = true;
}

Job plan_job(std::shared_ptr<const Recording> recording, const RecordedTarget *target,
             const Selection &selection, Replay &replay) {
  Job job{std::move(recording), target};
  job.link = target != nullptr ? *target->step : job.recording->steps().back();
  std::vector<const Step *> units = job.recording->units_of(job.link);
  // These refusals need no compile. Only a link tells which archive members are unused.
  for (const std::string &header : selection.api_headers) {
    static_cast<void>(map_file(header));
  }
  select_units(job, units, selection.excluded_patterns);
  for (const std::string &symbol : selection.kept_symbols) {
    require_kept_symbol(symbol, units);
  }
  if (target != nullptr) {
    Baseline baseline = replay_unchanged(*target, replay);
    if (job.link.kind == StepKind::Link && !is_partial_link(job.link)) {
      refuse_post_link_changes(target->path, baseline.path);
    }
    units = std::move(baseline.units);
    job.unused = std::move(baseline.unused);
    job.prebuilt = std::move(baseline.prebuilt);
    select_units(job, units, selection.excluded_patterns);
  }
  isolate_constrained_units(job, units, replay);
  require_merged_unit(job);
  if (job.link.kind == StepKind::Archive || is_partial_link(job.link)) {
    treat_as_unlinked(job);
  }
  return job;
}

} // namespace tare::merge
