// The report of `tare merge`.
#pragma once

#include "report/report.h"
#include "source/merge/merge.h"

namespace tare::merge {

Report report_of(const Merged &result, std::size_t limit);

} // namespace tare::merge
