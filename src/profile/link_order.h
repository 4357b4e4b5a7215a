// Infers the units of blocks that debug info does not describe, such as vtables.
#pragma once

#include "model/debug_info.h"
#include "profile/structure.h"

namespace tare {

/// Fills in gaps in `unit_of`. The first `ordered_units` units are known to be in link order.
void infer_from_link_order(const Image &image, const Structure &structure,
                           std::size_t ordered_units, Table<BlockId, UnitId> &unit_of);

} // namespace tare
