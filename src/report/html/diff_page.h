// The HTML page of `tare diff`.
#pragma once

#include "report/diff_report.h"
#include "report/html/ledger.h"

namespace tare {

/// The builds must have all `views`. The report refers to its arguments, which must outlive it.
Report diff_page(const DiffResult &result, const std::vector<View> &views,
                 const PageOptions &options, Workers workers);

} // namespace tare
