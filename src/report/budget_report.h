// Flash, RAM and budgets, as a part of another report.
#pragma once

#include "compare/budget.h"
#include "report/report.h"

namespace tare {

struct Usage {
  Totals totals;
  std::vector<BudgetUse> budgets;
};

/// Adds nothing unless there are budgets, or the file is firmware.
void add_usage(Document &page, const Usage &usage);
void write_usage(Json &json, const Usage &usage);

std::string describe_failure(const BudgetUse &use);
/// One line for each budget that is exceeded.
std::vector<std::string> budget_failures(const Usage &usage);

} // namespace tare
