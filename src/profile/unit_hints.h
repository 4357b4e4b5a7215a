// What references suggest about the unit of a block that debug info does not describe.
#pragma once

#include "model/debug_info.h"
#include "profile/structure.h"

namespace tare {

struct UnitHint {
  BlockId block;
  UnitId unit;
  int weight = 0;
  auto operator<=>(const UnitHint &) const = default;
};

/// One hint for each block and unit, sorted. `stated` units are known, and `current` ones include
/// earlier inferences. Only the first `ordered_units` units are hinted at.
std::vector<UnitHint> collect_unit_hints(const Image &image, const Structure &structure,
                                         std::size_t ordered_units,
                                         const Table<BlockId, UnitId> &stated,
                                         const Table<BlockId, UnitId> &current);

} // namespace tare
