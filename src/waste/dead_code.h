// Code and data that no root reaches.
#pragma once

#include "graph/collection.h"
#include "graph/graph.h"
#include "waste/finding.h"

namespace tare {

/// `kept` is empty for a linked file, which does not show its input sections.
Findings find_dead_code(const Graph &graph, const KeptSections &kept);

/// Lists a finding's nodes largest first, and names the first few in its detail.
void name_largest(Finding &finding, const Program &program);

} // namespace tare
