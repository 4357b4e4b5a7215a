// `tare size`
#include "base/pattern.h"
#include "base/phase.h"
#include "cli/io.h"
#include "cli/page.h"
#include "profile/survey.h"
#include "report/ranges_report.h"
#include "report/size_report.h"

namespace tare {
namespace {

void show_ranges(const SharedOptions &shared, const Inputs &inputs, View view,
                 const Pattern &filter) {
  Needs needs = needs_of({&view, 1});
  needs.owners = true;
  Ranges list;
  const Survey found = survey(inputs, needs, shared.workers, true,
                              [&](const Profile &profile, std::size_t, Workers threads) {
                                list_ranges(profile, view, filter, threads, list);
                              });
  warn(found.warnings);
  if (const std::size_t limit = shared.rows.value_or(0); limit != 0 && limit < list.ranges.size()) {
    list.ranges.resize(limit);
  }
  emit(ranges_report(list), shared);
}

} // namespace

Exit run_size(const SharedOptions &shared, const SizeOptions &options) {
  const Pattern filter = options.filter.empty() ? Pattern() : compile_regex(options.filter);
  if (options.ranges && options.views.size() > 1) {
    throw Error("--ranges names each run by one view; give --by just one");
  }
  if (options.ranges && !shared.budgets.empty()) {
    throw Error("--ranges checks no budgets; run it without them");
  }
  const std::vector<View> views =
      options.views.empty() ? std::vector{View::Section} : options.views;
  if (shared.format == Format::Html) {
    if (options.ranges) {
      throw Error("--ranges has no HTML page; use text, json, csv or markdown");
    }
    return run_size_page(shared, {options.views, filter, views, options.sort});
  }
  const Inputs inputs = open_inputs(shared);
  if (options.ranges) {
    show_ranges(shared, inputs, options.views.empty() ? View::Symbol : options.views.front(),
                filter);
    return Exit::Done;
  }
  SizeResult result;
  result.views = views;
  result.sort = options.sort;
  const auto rolled = roll_up(inputs, result.views, shared.workers, [&](const Image &image) {
    result.usage.totals.add(image, limits_a_section(shared.budgets));
  });
  result.usage.budgets = check_budgets(shared.budgets, result.usage.totals);
  const auto &[rollup, found] = rolled;
  warn(found.warnings);
  result.root = phase("rank rows", [&] {
    return rolled.first.finish({shared.row_limit(), options.sort, filter}, shared.workers);
  });
  result.filtered_out = rollup.total() - result.root.sizes;
  result.notes = found.notes(needs_of(result.views));
  emit(size_report(result), shared);
  return gate(budget_failures(result.usage));
}

} // namespace tare
