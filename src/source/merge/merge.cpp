#include "source/merge/merge.h"

#include "base/file_metadata.h"
#include "base/phase.h"
#include "base/sorted.h"
#include "base/units.h"
#include "build/outputs.h"
#include "build/validate/unit_constraints.h"
#include "build/warnings.h"
#include "report/printable.h"
#include "source/merge/api.h"
#include "source/merge/build_command.h"
#include "source/merge/check.h"
#include "source/merge/isolation.h"
#include "source/merge/output.h"
#include "source/merge/outside.h"
#include "source/merge/reader.h"
#include "source/merge/trial.h"
#include "source/merge/unused_defines.h"
#include "source/merge/unused_macros.h"
#include "source/merge/validation.h"
#include "toolchain/option_rules.h"

#include <fmt/format.h>

#include <ctime>

namespace tare::merge {
namespace {

constexpr std::string_view file_mark = "merged into one by tare";

/// Warnings that later compilers turn into errors.
Words flags_for_old_code(const UnitFacts &merged) {
  Words flags;
  for (const std::string &warning : std::set(merged.warnings.begin(), merged.warnings.end())) {
    const std::string name =
        warning.starts_with("incompatible-") && warning.ends_with("pointer-types")
            ? "incompatible-pointer-types"
        : warning == "return-mismatch" ? "return-type"
                                       : warning;
    if (is_any(name, {"implicit-function-declaration", "implicit-int", "int-conversion",
                      "incompatible-pointer-types"}) ||
        warning == "return-mismatch") {
      append(flags, has_word(flags, "-Wno-error=" + name) ? Words() : Words{"-Wno-error=" + name});
    }
  }
  return flags;
}

class Merger {
public:
  Merger(Job job, const Options &options, Replay &replay, std::optional<Tester> &tester,
         const Notify &status)
      : job_(std::move(job)), options_(options), replay_(replay), tester_(tester), status_(status),
        style_{fs::path(options.output).filename(), job_.root(), options.line_directives} {}

  Merged run() {
    read_units();
    undefine_unused_macros(units_, dialects_, files_);
    status_("asking the linker what must stay");
    if (job_.target == nullptr && !has_word(job_.link.flags, "-shared") && job_.left_out.empty() &&
        !defines_any(units_, {"main", "_start", "Reset_Handler"})) {
      treat_as_unlinked(job_);
    }
    flags_.compile = compile_flags(job_, units_, dialects_);
    add_optimizer_guards();
    add_link_flags(job_, units_, options_.output, flags_);
    remove_unused_defines(job_, replay_, flags_);
    for (const auto &[path, unit] : flags_.objects) {
      check_product(path, *job_.recording, "", is_elf_product);
    }
    try {
      separate_ = build_separately(job_, !options_.api_headers.empty(), replay_);
    } catch (const Error &) {
      // A name with two definitions is better told with their lines than by the linker.
      identify(units_, {});
      throw;
    }
    check_link_order(job_, units_, replay_);
    separate_.demands.needed.insert(options_.keep.begin(), options_.keep.end());
    const std::string header = take_api();
    Trial trial(job_, replay_, style_.file_name);
    status_("merging");
    draft_until_faithful(trial);
    status_("building the merged file");
    auto with_lto = replay_.workers().start([&] { return trial.measure_lto(); });
    Built built = trial.build(draft_.text, flags_);
    const auto rebuild = [&] {
      draft_until_faithful(trial);
      built = trial.build(draft_.text, flags_);
    };
    if (const Words warnings = trial.new_warnings(built); !warnings.empty()) {
      append(style_.ignored_warnings, warnings);
      rebuild();
    }
    if (job_.is_unlinked) {
      check_weak_symbols(units_, separate_, built.path);
    } else {
      MergeValidator validator(job_, !options_.api_headers.empty(), replay_);
      while (!validator.validate_or_repair(built, get_original_names(), flags_)) {
        rebuild();
      }
    }
    Merged result = describe();
    result.with_lto = with_lto.get();
    result.separate = trial.measure(separate_.built.path);
    result.merged = trial.measure(built.path);
    if (tester_) {
      status_("testing");
      const std::string doubt = trial.test(built, *tester_);
      result.tested = doubt.empty();
      result.doubts = result.tested ? Words() : Words{doubt};
    }
    write(header);
    return result;
  }

private:
  /// Keeps the optimizer from using what the boundaries between the units hid from it.
  void add_optimizer_guards() {
    if (last_with_prefix(flags_.compile, {"-O"}).empty()) {
      return;
    }
    Words guards = get_wipe_guard_flags();
    if (job_.script.has_sections_command) {
      guards.emplace_back("-fno-delete-null-pointer-checks");
    }
    for (const std::string &flag : remove_overriding_options(guards, job_.merged.front()->flags)) {
      append(flags_.compile, has_word(flags_.compile, flag) ? Words() : Words{flag});
    }
  }

  [[nodiscard]] SymbolNames get_original_names() const {
    SymbolNames names;
    for (const Identity &identity : plan_->identities) {
      const Entity &entity = plan_->entity(identity);
      if (identity.is_live && identity.name != entity.name &&
          (entity.kind == Kind::Function || entity.kind == Kind::Variable)) {
        names.emplace(identity.name, entity.name);
      }
    }
    return names;
  }

  void write(const std::string &header) {
    NameSet sources;
    for (const UnitFacts &unit : units_) {
      for (const Inclusion &inclusion : unit.inclusions) {
        sources.insert(inclusion.file->path);
      }
    }
    // The merged file also holds the values of -D options.
    Words inputs(sources.begin(), sources.end());
    if (job_.target != nullptr) {
      append(inputs, Words{job_.target->path, job_.target->workspace.get_recording_path()});
    }
    std::vector<FileChange> outputs{{options_.output, draft_.text}};
    if (!options_.header.empty()) {
      outputs.push_back({options_.header, header});
    }
    for (const auto &[path, unit] : flags_.objects) {
      inputs.push_back(unit->source_path());
      outputs.push_back(
          {path, std::string(as_text(map_file(replay_.build(*unit, {}).path).bytes))});
    }
    for (FileChange &output : outputs) {
      if (std::ranges::any_of(sources, std::bind_front(is_same_file, output.path))) {
        throw Error(output.path +
                    ": is one of the sources, and tare would overwrite it; choose another name");
      }
      output.mode = restrict_output_mode(output.path, inputs);
    }
    replay_.get_session().write_files(outputs);
  }

  void read_units() {
    units_.resize(job_.merged.size());
    dialects_.resize(job_.merged.size());
    std::atomic<std::size_t> done = 0;
    phase("read units", [&] {
      replay_.workers().for_each(units_.size(), [&](std::size_t index, std::size_t) {
        const Step &unit = *job_.merged[index];
        dialects_[index] = dialect_of(unit, job_.root(), replay_);
        units_[index] = read_unit(dialects_[index], unit.source, files_);
        units_[index].name =
            is_under(unit.source_path(), job_.root())
                ? fs::path(unit.source_path()).lexically_relative(job_.root()).string()
                : unit.source;
        status_(fmt::format("read {} of {}", ++done, count_of(units_.size(), "unit")));
        throw_if_interrupted();
      });
    });
    for (const UnitFacts &facts : units_) {
      for (const Inclusion &inclusion : facts.inclusions) {
        for (const std::string &product : {options_.output, options_.header}) {
          if (fs::path(product).filename() == fs::path(inclusion.file->path).filename() &&
              is_same_file(product, inclusion.file->path)) {
            throw Error(fmt::format(
                "{}: is one of the sources, and would be overwritten; choose another name",
                product));
          }
        }
      }
    }
  }

  /// Whatever the public headers mention is needed. Returns them as one.
  std::string take_api() {
    if (options_.api_headers.empty()) {
      return "";
    }
    const UnitFacts api =
        read_api(options_.api_headers, dialects_.front(), replay_.scratch(), files_);
    separate_.demands.needed.merge(symbols_of_api(api));
    return single_header(api, fs::path(options_.header).filename(), style_.file_name, job_.root());
  }

  void draft_until_faithful(const Trial &trial) {
    const Dialect dialect = dialect_of(trial.unit(flags_), job_.root(), replay_);
    constexpr int most_drafts = 12;
    for (int drafts = 0; drafts < most_drafts; ++drafts) {
      plan_.emplace(phase("plan", [&] {
        Plan plan = identify(units_, separate_.demands);
        drop_repeats(plan);
        drop_unused(plan, separate_.demands);
        choose_linkage(plan, lessons_);
        choose_names(plan, lessons_);
        return plan;
      }));
      std::vector<UnitEdits> edits(units_.size());
      phase("edits", [&] {
        replay_.workers().for_each(units_.size(), [&](std::size_t index, std::size_t) {
          const auto unit = static_cast<Index>(index);
          edits[unit] = change_tokens(*plan_, unit, lessons_, !dialects_[unit].gcc_macros.empty());
          edit_text(*plan_, unit, lessons_, edits[unit]);
          edit_unanalysed_text(*plan_, unit, edits[unit]);
          for (std::vector<Edit> &of_file : edits[unit].edits) {
            sort_by(of_file,
                    [](const Edit &edit) { return std::pair(edit.bytes.begin, edit.bytes.end); });
          }
        });
      });
      style_.opening = fmt::format(
          "/* {}: {} {}. Build it with:\n\n   {}\n*/", safe_in_comment(printable(style_.file_name)),
          count_of(units_.size(), "C file"), file_mark,
          safe_in_comment(format_build_command(job_, flags_, style_.file_name)));
      draft_ = phase("write", [&] { return write_draft(*plan_, edits, style_, dialect, files_); });
      if (const char *copy = std::getenv("TARE_DRAFT")) {
        replace_file(copy, draft_.text);
      }
      FileTexts own_files;
      const UnitFacts merged = phase("read merged", [&] {
        return read_unit(dialect, style_.file_name, own_files,
                         {{path_from(dialect.directory, style_.file_name), draft_.text}});
      });
      if (phase("check", [&] { return check_draft(*plan_, edits, draft_, merged, lessons_); }) &&
          !learn_from_warnings(merged)) {
        return;
      }
    }
    throw cannot_merge("the drafts do not settle", units_.front());
  }

  /// Returns whether the draft must change.
  bool learn_from_warnings(const UnitFacts &merged) {
    bool changed = false;
    for (const std::string &flag : flags_for_old_code(merged)) {
      changed = changed || !has_word(flags_.compile, flag);
      append(flags_.compile, has_word(flags_.compile, flag) ? Words() : Words{flag});
    }
    std::multiset<std::string> before;
    for (const UnitFacts &facts : units_) {
      before.insert(facts.warnings.begin(), facts.warnings.end());
    }
    for (const std::string &warning : added_warnings(before, merged.warnings)) {
      if (!warning.empty() && !has_word(style_.ignored_warnings, warning)) {
        style_.ignored_warnings.push_back(warning);
        changed = true;
      }
    }
    return changed;
  }

  [[nodiscard]] Merged describe() const {
    Merged result{options_.output, options_.header, flags_,
                  format_build_command(job_, flags_, options_.output)};
    for (const UnitFacts &facts : units_) {
      result.units.push_back(facts.name);
    }
    for (const Step *unit : job_.left_out) {
      result.left_out.push_back(short_path(unit->source_path()));
    }
    for (const auto &[unit, reason] : job_.isolation_reasons) {
      result.isolation_reasons.emplace_back(short_path(unit->source_path()), reason);
    }
    for (const Identity &identity : plan_->identities) {
      static constexpr std::array kinds{"function", "variable",   "typedef",
                                        "tag",      "enumerator", "parameter"};
      const Entity &entity = plan_->entity(identity);
      if (identity.is_live && identity.name != entity.name) {
        result.renamed.push_back({std::string(entity.name), identity.name,
                                  kinds[static_cast<std::size_t>(entity.kind)],
                                  plan_->where(identity.first)});
      }
      append(result.made_static, identity.becomes_static ? Words{identity.name} : Words());
      append(result.removed, !identity.is_live && identity.is_external && identity.definition
                                 ? Words{identity.name}
                                 : Words());
    }
    result.headers = draft_.headers;
    result.variants = draft_.variants;
    result.lines = std::ranges::count(draft_.text, '\n');
    result.conflicts = plan_->conflicts;
    result.ignored_warnings = style_.ignored_warnings;
    result.own_cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    return result;
  }

  Job job_;
  const Options &options_;
  Replay &replay_;
  std::optional<Tester> &tester_;
  const Notify &status_;
  Style style_;
  FileTexts files_;
  std::vector<Dialect> dialects_;
  Units units_;
  Flags flags_;
  Separate separate_;
  Lessons lessons_;
  std::optional<Plan> plan_;
  Draft draft_;
};

} // namespace

void check_outputs(const Options &options, const Recording &recording, const std::string &target) {
  check_product(options.output, recording, target, [](std::string_view text) {
    return text.substr(0, text.find('\n')).find(file_mark) != std::string_view::npos;
  });
  if (options.header.empty()) {
    return;
  }
  check_product(options.header, recording, target, is_single_header);
  if (path_from(".", options.header) == path_from(".", options.output)) {
    throw Error(options.header + ": is named by both -o and --header");
  }
}

Merged merge(Job job, const Options &options, Replay &replay, const Notify &status) {
  std::optional<Tester> tester;
  if (!options.test.command.empty()) {
    status("testing the original");
    tester.emplace(replay.get_session(), options.test);
  }
  while (true) {
    try {
      return Merger(job, options, replay, tester, status).run();
    } catch (const IsolationRequest &request) {
      isolate_units(job, request);
      require_merged_unit(job);
    }
  }
}

} // namespace tare::merge
