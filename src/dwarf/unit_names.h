// What a compile unit is called, and how it was compiled.
#pragma once

#include "dwarf/unit.h"
#include "model/debug_info.h"

namespace tare::dwarf {

/// Nothing for type units and the parts that dwz shares. `entries` is the split unit that completes
/// `unit`, or else the same. Throws Malformed.
std::optional<Unit> describe_unit(const UnitReader &unit, const UnitReader &entries,
                                  bool with_producer);

/// Recursive builds compile many a `util.c`, each in its own folder. These get their whole path.
void tell_namesakes_apart(Table<UnitId, Unit> &units);

} // namespace tare::dwarf
