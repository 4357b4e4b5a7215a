// The report of `tare size --ranges`.
#pragma once

#include "profile/ranges.h"
#include "report/report.h"

namespace tare {

/// The report refers to `list`, which must outlive it.
Report ranges_report(const Ranges &list);

} // namespace tare
