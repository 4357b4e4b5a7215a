// Asks the linker which of the merged units' symbols anything else needs.
#pragma once

#include "source/merge/job.h"
#include "source/merge/plan.h"

namespace tare::merge {

struct Separate {
  Built built; ///< The program from its separate units.
  Demands demands;
};

/// With `own_api`, being exported does not make a symbol needed. Throws Error if it does not build.
Separate build_separately(const Job &job, bool own_api, Replay &replay);

} // namespace tare::merge
