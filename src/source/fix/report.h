// The report of `tare fix`.
#pragma once

#include "report/report.h"
#include "source/fix/fix.h"

namespace tare::fix {

/// It refers to `result`, which must outlive it.
Report report_of(const Fixed &result, std::size_t limit);

} // namespace tare::fix
