#include "dwarf/gathering.h"

#include "dwarf/unit_names.h"

namespace tare::dwarf {
namespace {

/// What dwz moved out of several units belongs to the first, whose copy the linker kept.
void follow_imports(std::span<const UnitHeader> headers, std::deque<UnitResult> &results) {
  std::vector<bool> seen(results.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    for (auto &imports = results[index].imports; results[index].unit && !imports.empty();) {
      // The first header is at offset 0, so one is always found.
      const auto part = static_cast<std::size_t>(
          last_at_or_before(headers, imports.back(), &UnitHeader::offset) - headers.data());
      imports.pop_back();
      if (!results[part].unit && !seen[part]) {
        seen[part] = true;
        append(imports, results[part].imports);
        for (Definition &definition : results[part].definitions) {
          definition.declaration.unit = UnitId(index);
        }
      }
    }
  }
}

/// An object file has one table of abbreviations. dwz also shares them, and leaves other units.
void mark_shared_objects(std::span<const UnitHeader> headers, std::deque<UnitResult> &results) {
  const bool only_compile_units = std::ranges::all_of(
      results, [](const UnitResult &result) { return result.unit.has_value(); });
  for (std::size_t index = 1; only_compile_units && index < results.size(); ++index) {
    results[index].unit->shares_object =
        headers[index].abbreviations == headers[index - 1].abbreviations;
  }
}

} // namespace

std::vector<UnitId> gather_units(std::span<const UnitHeader> headers,
                                 std::deque<UnitResult> &results, DebugInfo &info) {
  follow_imports(headers, results);
  mark_shared_objects(headers, results);
  std::vector<UnitId> numbers;
  numbers.reserve(results.size());
  for (UnitResult &result : results) {
    numbers.push_back(result.unit ? info.units.add(std::move(*result.unit)) : UnitId());
  }
  tell_namesakes_apart(info.units);
  std::vector<LineRun> lines;
  for (UnitResult &result : results) {
    for (const UnitRange &range : result.ranges) {
      info.ranges.push_back({range.start, range.size, numbers[range.unit.value]});
    }
    for (const Definition &definition : result.definitions) {
      auto &list = definition.declaration.place ? info.declarations : info.dropped;
      list.emplace_back(definition.declaration).unit = numbers[definition.declaration.unit.value];
    }
    for (NamedConstant &constant : result.constants) {
      constant.unit = numbers[constant.unit.value];
      info.constants.push_back(std::move(constant));
    }
    append(lines, result.lines);
    result = {};
  }
  sort_by(info.constants,
          [](const NamedConstant &constant) { return std::tie(constant.name, constant.unit); });
  // Several units describe an inline function, and the linker kept the first one's copy.
  keep_first(info.ranges, &UnitRange::start);
  sort_by(info.declarations,
          [](const Declaration &each) { return std::pair(each.place, each.unit); });
  keep_first(info.declarations, &Declaration::place);
  info.lines = in_order_of_place(lines);
  return numbers;
}

} // namespace tare::dwarf
