// Lists what a result leaves out although it might have saved bytes, each with its reason.
#pragma once

#include "transform/shrink/search.h"

namespace tare {

/// The transformations that the link rules out, and the units that `configuration` leaves alone.
std::vector<Rejection> list_exclusions(const ShrinkTarget &target,
                                       const Configuration &configuration);

} // namespace tare
