#include "source/fix/fix.h"

#include "base/file_metadata.h"
#include "base/phase.h"
#include "base/sorted.h"
#include "build/old_location.h"
#include "elf/debug_file.h"
#include "source/fix/apply.h"
#include "source/fix/candidates.h"
#include "source/fix/entries.h"
#include "source/fix/patch.h"
#include "source/fix/requirements.h"
#include "source/fix/search.h"

#include <fmt/core.h>

#include <ranges>

namespace tare::fix {
namespace {

/// So short a run is no burden, however quick the build is.
constexpr Seconds shortest_time_limit{10};

/// Twice a clean build, less a margin. Steps are timed to the second, which evens out in a sum.
Seconds usual_time_limit(const Recording &recording, Workers workers) {
  std::int64_t sum = 0;
  std::set<std::pair<std::int64_t, std::int64_t>> spans;
  for (const Step &step : recording.steps()) {
    sum += step.finished - step.started;
    spans.emplace(step.started, step.finished);
  }
  std::int64_t busy = 0;
  std::int64_t reached = 0;
  for (const auto &[started, finished] : spans) {
    busy += std::max(finished, reached) - std::max(started, reached);
    reached = std::max(finished, reached);
  }
  const double clean = std::min(static_cast<double>(sum) / static_cast<double>(workers.count()),
                                static_cast<double>(busy));
  return std::max(Seconds(1.6 * clean), shortest_time_limit);
}

class Fixer {
public:
  Fixer(const RecordedTarget &target, Replay &replay, const Options &options, const Notify &status)
      : target_(target), options_(options), status_(status),
        deadlines_{from_now(options.time_limit.value_or(
                       usual_time_limit(*target.recording, replay.workers()))),
                   from_now(options.time_limit.value_or(shortest_time_limit))},
        project_(replay, target.step, status),
        private_headers_("--private", options.private_headers, target.recording->root()) {}

  Fixed run() {
    const auto headers = std::views::keys(project_.readers());
    refuse_old_location_files(*target_.recording, {headers.begin(), headers.end()});
    private_headers_.require_matches({headers.begin(), headers.end()},
                                     "header of the recorded build");
    if (project_.products().front().units.empty()) {
      throw Error(
          fmt::format("{}: no recorded C or C++ unit goes into it", short_path(target_.path)),
          Exit::Refused);
    }
    if (project_.readers().contains(fs::weakly_canonical(fs::absolute(options_.patch)))) {
      throw Error(options_.patch +
                  ": is one of the sources, and -o would overwrite it; choose another name");
    }
    status_("checking that the recording is current");
    Trials trials(project_, project_.replay_target(target_));
    std::optional<Tester> tester = test_original();
    Candidates candidates = phase("read units", [&] {
      return find_candidates(project_, trials.original().path, private_headers_);
    });
    refuse_uneditable_headers(candidates);
    Remedies remedies(project_, candidates.proof, private_headers_, candidates.costs);
    const Outcomes outcomes = phase("search", [&] {
      return search(project_, remedies, trials, candidates.costs, deadlines_, status_);
    });
    Fixed result{short_path(target_.path)};
    describe(outcomes, candidates, remedies, result);
    measure(outcomes, trials, result);
    if (tester && !outcomes.plan.empty()) {
      status_("testing");
      const std::string doubt = tester->require_pass(trials.target_for(outcomes.plan), "the patch");
      result.tested = doubt.empty();
      result.doubts = doubt.empty() ? Words() : Words{doubt};
    }
    write(changes_for(outcomes.plan, project_.facts()), result);
    return result;
  }

private:
  /// Tests take as long as they take, so they do not count against the time limit.
  std::optional<Tester> test_original() {
    if (options_.test.command.empty()) {
      return std::nullopt;
    }
    status_("testing the original");
    const Clock::time_point start = Clock::now();
    Tester tester(project_.replay().get_session(), options_.test);
    deadlines_.postpone(Clock::now() - start);
    return tester;
  }

  /// If --apply could edit none of the headers, no search is worth its compiles.
  void refuse_uneditable_headers(const Candidates &candidates) const {
    const auto get_header = [&](Key key) { return project_.facts().objects.at(key).place.file; };
    const auto keys = std::views::keys(candidates.costs);
    if (options_.apply && !keys.empty() && std::ranges::none_of(keys, [&](Key key) {
          return find_edit_obstacle(*get_header(key), *target_.recording).empty();
        })) {
      require_editable(*get_header(keys.front()), *target_.recording);
    }
  }

  void describe(const Outcomes &outcomes, Candidates &candidates, Remedies &remedies,
                Fixed &result) {
    auto &[proof, costs] = candidates;
    for (const auto &[key, object] : project_.facts().objects) {
      const auto cost = costs.find(key);
      Entry entry = entry_for(object, cost != costs.end() ? cost->second : Cost());
      if (const auto choice = outcomes.plan.find(key); choice != outcomes.plan.end()) {
        describe_choice(choice->second, entry);
        result.fixed.push_back(std::move(entry));
      } else if (cost != costs.end()) {
        entry.detail = outcomes.reasons.at(key);
        if (remedies.awaits_privacy(object)) {
          result.gain_if_private[entry.file] += entry.cost.bytes;
        }
        result.skipped.push_back(std::move(entry));
      } else if (object.shape != Shape::Function && project_.copies_of(object) > 1 &&
                 !proof.fault_of(key).empty()) {
        entry.detail = proof.fault_of(key);
        result.skipped.push_back(std::move(entry));
      }
    }
    result.required_standards = find_required_standards(outcomes.plan, project_.facts());
    rank(result.fixed);
    rank(result.skipped);
    result.units = project_.units().size();
    result.parsed = std::ranges::count_if(project_.units(), &Unit::is_parsed);
    result.tried = outcomes.tried;
    result.untried = outcomes.untried;
  }

  void measure(const Outcomes &outcomes, Trials &trials, Fixed &result) const {
    result.bare_before = trials.original().size;
    result.bare_after = outcomes.trial.size;
    const auto image_of = [](const std::string &path) { return elf::open_elf_at(path).image; };
    const bool has_symbols =
        target_.step->kind == StepKind::Link && image_of(target_.path).section_named(".symtab");
    result.before = has_symbols ? image_of(target_.path).sizes() : result.bare_before.sizes;
    result.after = !has_symbols            ? result.bare_after.sizes
                   : outcomes.plan.empty() ? result.before
                                           : image_of(trials.target_for(outcomes.plan)).sizes();
  }

  void write(const Changes &changes, Fixed &result) const {
    result.patch = options_.patch;
    result.base = base_of(changes);
    for (const auto &[file, own] : changes) {
      result.files.push_back(short_path(file->path));
    }
    // A test that proves nothing is a failed gate, which must not change the sources.
    result.applied = options_.apply && !changes.empty() && result.doubts.empty();
    std::vector<FileChange> file_changes{{options_.patch, unified_diff(changes, result.base),
                                          restrict_output_mode(options_.patch, result.files)}};
    if (result.applied) {
      append(file_changes, prepare_edits(changes, *target_.recording));
    }
    project_.replay().get_session().write_files(file_changes);
  }

  const RecordedTarget &target_;
  const Options &options_;
  const Notify &status_;
  Deadlines deadlines_;
  Project project_;
  Globs private_headers_;
};

} // namespace

Fixed fix(const RecordedTarget &target, Replay &replay, const Options &options,
          const Notify &status) {
  return Fixer(target, replay, options, status).run();
}

} // namespace tare::fix
