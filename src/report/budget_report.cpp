#include "report/budget_report.h"

#include "base/units.h"

#include <fmt/core.h>

namespace tare {

void add_usage(Document &page, const Usage &usage) {
  using enum Column::Kind;
  if (usage.totals.firmware) {
    page.emplace_back(Paragraph{fmt::format("Flash: {}. RAM: {}. Initialised data counts in both.",
                                            format_size(usage.totals.regions.flash),
                                            format_size(usage.totals.regions.ram))});
  }
  if (usage.budgets.empty()) {
    return;
  }
  Grid grid{{{"used"}, {"limit"}, {""}, {"", Bar}, {"budget", Text}, {"", Text}}, {}};
  for (const BudgetUse &use : usage.budgets) {
    grid.add(
        {size_cell(use.used), size_cell(use.limit), percentage(use.used, use.limit),
         bar(use.used, use.limit), use.name,
         use.exceeded()
             ? Cell(fmt::format("over by {}", format_size(use.used - use.limit)), Tone::Bad)
             : Cell(fmt::format("{} to spare", format_size(use.limit - use.used)), Tone::Good)});
  }
  page.emplace_back(std::move(grid));
}

void write_usage(Json &json, const Usage &usage) {
  json.flag("firmware", usage.totals.firmware);
  json.number("flash_bytes", usage.totals.regions.flash);
  json.number("ram_bytes", usage.totals.regions.ram);
  json.objects("budgets", usage.budgets, [&](const BudgetUse &use) {
    json.text("name", use.name);
    json.number("used_bytes", use.used);
    json.number("limit_bytes", use.limit);
    json.flag("exceeded", use.exceeded());
  });
}

std::string describe_failure(const BudgetUse &use) {
  return fmt::format("{} is {} bytes, which is {} over the budget of {}", use.name, use.used,
                     use.used - use.limit, use.limit);
}

std::vector<std::string> budget_failures(const Usage &usage) {
  std::vector<std::string> failures;
  for (const BudgetUse &use : usage.budgets) {
    if (use.exceeded()) {
      failures.push_back(describe_failure(use));
    }
  }
  return failures;
}

} // namespace tare
