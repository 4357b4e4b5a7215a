// Keeps command-line macros that no source uses out of the merged file: their values may be
// secrets.
#pragma once

#include "source/dialect.h"
#include "source/merge/plan.h"

namespace tare::merge {

/// Turns each -D that no unit can expand or test, in any preprocessor branch, into a -U.
void undefine_unused_macros(Units &units, const std::vector<Dialect> &dialects, FileTexts &files);

} // namespace tare::merge
