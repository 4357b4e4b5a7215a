// The report of `tare flags`.
#pragma once

#include "compare/setup.h"
#include "report/report.h"

#include <set>

namespace tare {

/// `limit` bounds the lists of units, unless it is 0. The report refers to `setup`, which must
/// outlive it.
Report flags_report(const Setup &setup, std::size_t limit);

/// Says what would make each of the settings known.
void add_unknown(Document &page, const std::set<Setting> &unknown, Tone tone);

} // namespace tare
