// The transformations that each trade permits, and what they may change.
#pragma once

#include "transform/shrink/shrink_target.h"
#include "transform/shrink/transformation.h"

namespace tare {

/// Empty where the trade has nothing to give.
std::vector<Transformation> get_trade_transformations(const ShrinkTarget &target, Trade trade);

} // namespace tare
