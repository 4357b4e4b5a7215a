// Objects that are constructed at start-up, one finding for each declaration.
#pragma once

#include "waste/finding.h"
#include "waste/initialisers.h"

namespace tare {

/// Sorted.
std::vector<NodeId> constructed_objects(const std::vector<Initialiser> &initialisers);

Findings find_static_init(const Program &program, const std::vector<Initialiser> &initialisers);

} // namespace tare
