// The report of `tare why`.
#pragma once

#include "graph/why.h"
#include "report/report.h"

namespace tare {

/// With an empty `pattern` it is a ranking. The report refers to its arguments, which must outlive
/// it.
Report why_report(const Explanations &found, const std::string &pattern);

} // namespace tare
