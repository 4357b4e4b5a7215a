// The report of `tare shrink`.
#pragma once

#include "report/report.h"
#include "transform/shrink/shrink.h"

namespace tare {

Report shrink_report(const ShrinkResult &result);

} // namespace tare
