// Which compile unit and source line each block came from.
#pragma once

#include "model/debug_info.h"
#include "profile/structure.h"

namespace tare {

struct Attribution {
  /// The units of the debug info, then those that only the symbol table's file names tell of.
  Table<UnitId, Unit> units;
  Table<BlockId, UnitId> unit_of;
  Table<BlockId, SourceLine> source_of;
  /// An object made from one source belongs to that unit as a whole.
  UnitId sole_unit;
};

/// The structure needs at least the references of Reach::Data.
Attribution attribute(const Image &image, const Structure &structure, const DebugInfo &debug);

} // namespace tare
