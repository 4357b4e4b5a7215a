#include "profile/attribution.h"

#include "base/names.h"
#include "base/sorted.h"
#include "profile/link_order.h"

#include <map>

namespace tare {
namespace {

void attribute_by_debug_info(const Structure &structure, const DebugInfo &debug,
                             Attribution &result) {
  for (const UnitRange &range : debug.ranges) {
    const Place end = range.start.plus_at_most(range.size);
    for (const BlockId block : structure.blocks_within(range.start, end)) {
      UnitId &unit = result.unit_of[block];
      if (unit) {
        break;
      }
      unit = range.unit;
    }
  }
  for (const Declaration &declaration : debug.declarations) {
    const BlockId id = structure.index.at(declaration.place);
    // In a stripped file, a variable may start inside an unnamed stretch of data.
    if (id && structure.blocks[id].start == declaration.place) {
      result.unit_of[id] = declaration.unit ? declaration.unit : result.unit_of[id];
      result.source_of[id] = declaration.source;
    }
  }
}

Unit unit_named(std::string_view name) {
  Unit unit;
  unit.name = unit.path = name;
  return unit;
}

/// The symbol table lists each file's local symbols under its name, with or without debug info.
void attribute_by_file_symbols(const Image &image, const Structure &structure,
                               Attribution &result) {
  struct File {
    UnitId unit;
    int initialisers = 0;
    bool has_described_code = false;
    bool has_undescribed_code = false;
    bool has_several_units = false;
    /// Under LTO, or when the objects after it lack a name, other units' symbols stand under it
    /// too.
    [[nodiscard]] bool mixed() const {
      return has_several_units || initialisers > 1 || (has_described_code && has_undescribed_code);
    }
  };
  std::map<SymbolId, File> files;
  const auto for_each_local = [&](auto visit) {
    File *file = nullptr;
    SymbolId current;
    for (const SymbolId id : image.symbols.ids()) {
      const Symbol &symbol = image.symbols[id];
      const BlockId block = structure.block_of[id];
      if (symbol.file && block && structure.blocks[block].start == symbol.place &&
          symbol.type <= SymbolType::Object && structure.blocks[block].stands_alone()) {
        file = std::exchange(current, symbol.file) == symbol.file ? file : &files[symbol.file];
        visit(*file, symbol, result.unit_of[block]);
      }
    }
  };
  for_each_local([](File &file, const Symbol &symbol, UnitId known) {
    file.has_several_units = file.has_several_units || (file.unit && known && known != file.unit);
    file.unit = file.unit ? file.unit : known;
    if (symbol.type == SymbolType::Function && !symbol.name.starts_with("_ZT")) {
      (known ? file.has_described_code : file.has_undescribed_code) = true;
      file.initialisers +=
          symbol.name.starts_with("_GLOBAL__sub_I_") && !symbol.name.ends_with(".cold") ? 1 : 0;
    }
  });
  // A unit with only data may have left no trace in its debug info.
  std::map<std::string_view, UnitId> by_base_name;
  const Table<UnitId, Unit> described = result.units;
  for (const UnitId id : described.ids()) {
    const std::string_view name = described[id].name;
    const auto [entry, added] = by_base_name.try_emplace(name.substr(name.rfind('/') + 1), id);
    entry->second = added ? id : UnitId();
  }
  for_each_local([&](File &file, const Symbol &symbol, UnitId &unit) {
    const std::string_view name = image.symbols[symbol.file].name;
    if (unit || file.mixed() || name.ends_with("<artificial>") || name == "ld-temp.o") {
      return;
    }
    if (!file.unit) {
      const auto namesake = by_base_name.find(name);
      file.unit = namesake != by_base_name.end() && namesake->second
                      ? namesake->second
                      : result.units.add(unit_named(name));
    }
    unit = file.unit;
  });
}

UnitId sole_unit_of(const Image &image, Attribution &result) {
  const auto is_file = [](const Symbol &symbol) { return symbol.type == SymbolType::File; };
  if (image.linked() || result.units.size() > 1 ||
      (result.units.empty() && std::ranges::count_if(image.symbols, is_file) > 1)) {
    return {};
  }
  if (result.units.empty()) {
    const auto file = std::ranges::find_if(image.symbols, is_file);
    result.units.add(unit_named(file != image.symbols.end() ? file->name
                                : image.member.empty()      ? image.path
                                                            : image.member));
  }
  return UnitId(0);
}

/// Takes the unit's own declaration, or else one that every unit agrees on.
void attribute_named_constants(const Image &image, const Blocks &blocks, const DebugInfo &debug,
                               Attribution &result) {
  Demangler demangler;
  for (const BlockId id : debug.constants.empty() ? IdRange<BlockId>() : blocks.ids()) {
    if (blocks[id].kind != BlockKind::Object || result.source_of[id].file ||
        image.symbols[blocks[id].symbol].binding != Binding::Local) {
      continue;
    }
    const auto namesakes = std::ranges::equal_range(
        debug.constants, demangler.brief(image.symbols[blocks[id].symbol].name), {},
        &NamedConstant::name);
    const NamedConstant *own = find_sorted(namesakes, result.unit_of[id], &NamedConstant::unit);
    if (own != nullptr) {
      result.source_of[id] = own->source;
    } else if (!namesakes.empty() &&
               std::ranges::all_of(namesakes, [&](const NamedConstant &other) {
                 return other.source == namesakes.front().source;
               })) {
      result.source_of[id] = namesakes.front().source;
    }
  }
}

/// The linker keeps the first copy of a merged literal, so a shared one goes to its first user.
void attribute_parts(const Structure &structure, Attribution &result) {
  const Blocks &blocks = structure.blocks;
  for (const BlockId id : blocks.ids()) {
    if (!result.unit_of[id]) {
      result.unit_of[id] = result.unit_of[structure.principal(id)];
    }
    if (!result.source_of[id].file) {
      result.source_of[id] = result.source_of[structure.principal(id)];
    }
  }
  for (const BlockId id : blocks.ids()) {
    for (const Reference &reference : structure.references_from(id)) {
      const Block &target = blocks[reference.to];
      if (target.kind == BlockKind::Literal && target.payer == reference.to) {
        result.unit_of[reference.to] = std::min(result.unit_of[reference.to], result.unit_of[id]);
      }
    }
  }
}

} // namespace

Attribution attribute(const Image &image, const Structure &structure, const DebugInfo &debug) {
  Attribution result;
  result.units = debug.units;
  result.unit_of.resize(structure.blocks.size());
  result.source_of.resize(structure.blocks.size());
  attribute_by_debug_info(structure, debug, result);
  result.sole_unit = sole_unit_of(image, result);
  if (result.sole_unit) {
    std::ranges::fill(result.unit_of, result.sole_unit);
  } else {
    attribute_by_file_symbols(image, structure, result);
    infer_from_link_order(image, structure, debug.units.size(), result.unit_of);
  }
  attribute_named_constants(image, structure.blocks, debug, result);
  attribute_parts(structure, result);
  return result;
}

} // namespace tare
