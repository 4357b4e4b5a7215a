// What is kept only because it is exported.
#pragma once

#include "graph/graph.h"
#include "waste/finding.h"

namespace tare {

/// Whether exports with no known user can be taken as unused: in a program, or with the users
/// given.
bool has_surplus_exports(const Program &program);

Findings find_export_waste(const Graph &graph);

} // namespace tare
