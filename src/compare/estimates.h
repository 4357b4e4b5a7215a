// How much of a change in file size one differing setting accounts for.
#pragma once

#include "compare/shared_functions.h"

namespace tare {

/// Fills in `explains` and `explanation`.
void estimate_share(Mismatch &mismatch, const Snapshot &before, const Snapshot &after,
                    const SharedFunctions &functions);

} // namespace tare
