#include "dwarf/unit_names.h"

#include "dwarf/line_table.h"

#include <map>

namespace tare::dwarf {

std::optional<Unit> describe_unit(const UnitReader &unit, const UnitReader &entries,
                                  bool with_producer) {
  if (unit.root().tag != DW_TAG_compile_unit && unit.root().tag != DW_TAG_skeleton_unit) {
    return std::nullopt;
  }
  const Root &root = entries.root();
  const std::string_view name =
      root.name ? entries.string(root.name) : unit.string(unit.root().split_name);
  Unit result;
  result.artificial = name.ends_with("<artificial>");
  result.folder = unit.string(unit.root().folder);
  result.name = result.artificial ? "[link-time optimisation]"
                : name.empty()    ? "[unnamed unit]"
                                  : join_path("", name);
  result.path = result.artificial || name.empty() ? result.name : join_path(result.folder, name);
  if (with_producer) {
    result.producer = entries.string(root.producer);
    result.language = static_cast<std::uint16_t>(root.language.number);
    result.describes_calls = entries.abbreviations().uses(DW_AT_call_all_calls) ||
                             entries.abbreviations().uses(DW_AT_GNU_all_call_sites);
  }
  return result;
}

void tell_namesakes_apart(Table<UnitId, Unit> &units) {
  std::map<std::string, std::optional<std::string_view>> only_path;
  for (const Unit &unit : units) {
    if (auto &path = only_path.try_emplace(unit.name, unit.path).first->second; path != unit.path) {
      path.reset();
    }
  }
  for (Unit &unit : units) {
    if (!only_path[unit.name]) {
      unit.name = unit.path;
    }
  }
}

} // namespace tare::dwarf
