// `tare diff`
#include "base/pattern.h"
#include "base/sorted.h"
#include "cli/builds.h"
#include "compare/growth.h"
#include "report/html/diff_page.h"

#include <fmt/core.h>

namespace tare {

Exit run_diff(const SharedOptions &shared, const DiffOptions &options) {
  if (shared.files.size() < 2) {
    throw Error("diff takes two or more builds, the oldest first");
  }
  if (options.check && options.sizes_only) {
    throw Error("--check needs the set-up, which --sizes-only skips");
  }
  CompareOptions compare{
      options.rows.views.empty() ? std::vector{View::Symbol} : options.rows.views,
      {shared.row_limit(), options.rows.sort,
       options.rows.filter.empty() ? Pattern() : compile_regex(options.rows.filter)},
      {},
      options.sizes_only};
  for (const std::size_t what : options.vary) {
    compare.vary.push_back(what_names()[what]);
  }
  const bool as_page = shared.format == Format::Html;
  const PageOptions page{options.rows.views, compare.rows.filter, compare.views, options.rows.sort,
                         shared.rows};
  const std::vector<View> views =
      as_page ? page_views(page.by, !options.sizes_only) : compare.views;
  std::vector<Snapshot> builds = load_builds(shared, views, options.sizes_only);
  DiffResult result{
      compare_builds(shared.files, std::move(builds), std::move(compare), shared.workers), {}, {}};
  const Comparison &comparison = result.comparison;
  result.usage.totals = comparison.builds.back().totals;
  // A section that has gone away is within any budget, not a typo.
  for (const auto &[name, sizes] : comparison.builds.front().totals.sections) {
    result.usage.totals.sections.try_emplace(name);
  }
  result.usage.budgets = check_budgets(shared.budgets, result.usage.totals);
  for (const Fairness &pair : options.check ? comparison.fairness : std::span<const Fairness>()) {
    for (const Mismatch &mismatch : pair.mismatches) {
      result.failures.push_back(fmt::format("the builds differ in {}: {}, then {}",
                                            info_of(mismatch.setting).name, mismatch.old_value,
                                            mismatch.new_value));
    }
  }
  if (options.max_growth) {
    append(result.failures, growth_failures(comparison, *options.max_growth));
  }
  for (const BudgetUse &use : result.usage.budgets) {
    if (use.exceeded()) {
      result.failures.push_back(describe_failure(use) +
                                what_grew(comparison, comparison.builds.size() - 1,
                                          use.name == "file" ? &Sizes::file : &Sizes::memory));
    }
  }
  emit(as_page ? diff_page(result, views, page, shared.workers) : diff_report(result), shared);
  return gate(result.failures);
}

} // namespace tare
