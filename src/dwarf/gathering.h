// Joins what each unit yields into the tables of the model.
#pragma once

#include "base/sorted.h"
#include "dwarf/definitions.h"

#include <deque>

namespace tare::dwarf {

/// What one unit yields. Until the units are numbered, a UnitId is the index of a header.
struct UnitResult {
  std::optional<Unit> unit; ///< Type units and the parts that dwz shares are no compile units.
  std::vector<UnitRange> ranges;
  std::vector<Definition> definitions;
  std::vector<NamedConstant> constants;
  std::vector<LineRun> lines;
  std::vector<std::uint64_t> imports;
  std::string damage;
  std::string missing_file; ///< The .dwo file that it names, if that was not found.
};

/// Empties `results`, which has one for each header. Returns the id that each header's unit got.
std::vector<UnitId> gather_units(std::span<const UnitHeader> headers,
                                 std::deque<UnitResult> &results, DebugInfo &info);

/// Sorts the rows by place, and keeps the first at each.
void keep_first(auto &rows, auto place) {
  sort_by(rows, place);
  rows.erase(std::ranges::unique(rows, {}, place).begin(), rows.end());
}

} // namespace tare::dwarf
