// Classes that are never instantiated, with what only their vtables keep.
#pragma once

#include "graph/collection.h"
#include "graph/graph.h"
#include "waste/finding.h"

namespace tare {

/// `kept` is empty for a linked file.
Findings find_dead_vtables(const Graph &graph, const KeptSections &kept);

} // namespace tare
