// Adds to a configuration what makes a failed candidate match the original again.
#pragma once

#include "transform/shrink/attempt.h"
#include "transform/shrink/shrink_target.h"
#include "transform/shrink/transformation.h"

namespace tare {

/// Returns whether it changed `configuration`.
bool repair_configuration(const ShrinkTarget &target, const Attempt &attempt,
                          Configuration &configuration);

} // namespace tare
