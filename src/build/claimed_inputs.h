// gold does not trace the inputs that its LTO plugin claims. This restores them.
#pragma once

#include "build/replay.h"

namespace tare {

/// `flags` is the command line of `link` that produced `built`, without the program name.
void add_claimed_inputs(const Step &link, const Words &flags, Built &built);

} // namespace tare
