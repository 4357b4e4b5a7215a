// For every symbol of a page, the chain that keeps it and what would go with it.
#pragma once

#include "graph/keeping.h"
#include "report/html/inventory.h"

namespace tare {

/// `graphs` has one for each program.
void write_chains(Page &page, const Inventory &inventory, const std::deque<Keeping> &graphs);

} // namespace tare
