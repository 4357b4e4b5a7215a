// What must stand before the first unit.
#pragma once

#include "source/merge/macro_scope.h"
#include "source/merge/writer.h"

namespace tare::merge {

void write_prelude(const Plan &plan, const Style &style, MacroScope &macros, Output &out);

} // namespace tare::merge
