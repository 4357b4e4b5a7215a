// Sums the bytes of inputs that are already loaded as programs.
#pragma once

#include "compare/budget.h"
#include "graph/loading.h"
#include "profile/rollup.h"

namespace tare {

Totals totals_of(const Inputs &inputs, const Programs &programs, bool with_sections);

/// Reuses the programs' profiles, unless a link left some files out.
Rollup roll_up_programs(const Inputs &inputs, const Programs &programs,
                        const std::vector<View> &views, Workers workers);

} // namespace tare
