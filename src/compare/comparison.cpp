#include "compare/comparison.h"

#include "base/phase.h"
#include "base/units.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// A build is odd if the others are fair to each other and it is not; failing that, if it is much
/// further from them in size than they are from each other.
std::optional<OddOneOut> find_odd_one_out(const Comparison &comparison) {
  const std::vector<Snapshot> &builds = comparison.builds;
  if (builds.size() < 3) {
    return std::nullopt;
  }
  const auto is_unfair = [](const Fairness &pair) { return !pair.mismatches.empty(); };
  const auto unfair =
      static_cast<std::size_t>(std::ranges::count_if(comparison.fairness, is_unfair));
  const auto describe = [](const Mismatch &mismatch, bool is_old) {
    return fmt::format("its {} is {}, where the others' is {}", info_of(mismatch.setting).name,
                       is_old ? mismatch.old_value : mismatch.new_value,
                       is_old ? mismatch.new_value : mismatch.old_value);
  };
  if (unfair == 1) {
    const auto pair = std::ranges::find_if(comparison.fairness, is_unfair);
    return OddOneOut{static_cast<std::size_t>(pair - comparison.fairness.begin()) + 1,
                     describe(pair->mismatches.front(), false)};
  }
  if (unfair == builds.size() - 1 &&
      std::all_of(builds.begin() + 2, builds.end(), [&](const Snapshot &build) {
        return !is_unfair(check_fairness(builds[1], build, comparison.options.vary));
      })) {
    return OddOneOut{0, describe(comparison.fairness.front().mismatches.front(), true)};
  }
  std::vector<std::pair<std::uint64_t, std::size_t>> by_size;
  by_size.reserve(builds.size());
  for (const Snapshot &build : builds) {
    by_size.emplace_back(build.totals.sizes.file, by_size.size());
  }
  std::ranges::sort(by_size);
  const std::uint64_t whole = by_size.back().first - by_size.front().first;
  const std::uint64_t below = by_size[1].first - by_size.front().first;
  const std::uint64_t above = by_size.back().first - by_size[by_size.size() - 2].first;
  const std::uint64_t gap = std::max(above, below);
  if (4 * gap <= 3 * whole || 50 * gap < by_size.front().first) {
    return std::nullopt;
  }
  return OddOneOut{(above > below ? by_size.back() : by_size.front()).second,
                   fmt::format("it is {} {} than any other, and they are within {} of each other",
                               format_size(gap), above > below ? "larger" : "smaller",
                               format_size(whole - gap))};
}

} // namespace

Comparison compare_builds(std::vector<std::string> names, std::vector<Snapshot> builds,
                          CompareOptions options, Workers workers) {
  Comparison result{std::move(names), std::move(builds), std::move(options), {}, {}, {}, {}};
  const Snapshot &first = result.builds.front();
  auto checked = workers.start([&] {
    for (const Snapshot &build : result.options.sizes_only ? std::span<const Snapshot>()
                                                           : std::span(result.builds).subspan(1)) {
      result.fairness.push_back(
          phase("fairness", [&] { return check_fairness(first, build, result.options.vary); }));
    }
    if (!result.fairness.empty()) {
      result.side_effects = find_side_effects(first, result.builds.back(), result.fairness.back());
    }
  });
  result.changes = phase("changes", [&] {
    return find_changes(result.builds, result.options.views, result.options.rows, workers);
  });
  checked.get();
  result.odd_one_out = find_odd_one_out(result);
  return result;
}

} // namespace tare
