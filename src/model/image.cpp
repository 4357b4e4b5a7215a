#include "model/image.h"

#include "base/sorted.h"

namespace tare {

Sizes Image::sizes() const {
  Sizes total;
  for (const Section &section : sections) {
    total += section.counted;
  }
  return total;
}

std::string display_name(const std::string &path, const std::string &member) {
  return member.empty() ? path : path + "(" + member + ")";
}

SectionId Image::section_named(std::string_view name) const {
  for (const SectionId id : sections.ids()) {
    if (sections[id].name == name && !sections[id].group) {
      return id;
    }
  }
  return {};
}

Place Image::place_at(std::uint64_t address) const {
  const auto *found =
      last_at_or_before(by_address, address, &std::pair<std::uint64_t, SectionId>::first);
  if (found == nullptr || address - found->first >= sections[found->second].size) {
    return {};
  }
  return {found->second, address - found->first};
}

Place Image::place_pointed_to(std::uint64_t address) const {
  const Place place = place_at(address);
  const Place before = section_of(place).holds_blocks() ? Place() : place_at(address - 1);
  return section_of(before).holds_blocks() && section_of(before).content != Content::Code ? before
                                                                                          : place;
}

Place Image::thread_local_place(std::uint64_t offset_in_storage) const {
  if (!linked()) {
    return place_at(offset_in_storage);
  }
  for (const SectionId id : sections.ids()) {
    const std::uint64_t offset = thread_local_base + offset_in_storage - sections[id].address;
    if (sections[id].thread_local_storage && offset < sections[id].size) {
      return {id, offset};
    }
  }
  return {};
}

Bytes Image::bytes_at(Place place, std::uint64_t size) const {
  const Bytes all = section_of(place).bytes;
  const Bytes rest = all.subspan(std::min<std::uint64_t>(place.offset(), all.size()));
  return rest.first(std::min<std::uint64_t>(size, rest.size()));
}

const RelocationTable *Image::table_for(SectionId section) const {
  const bool has_table = table_applied_to.holds(section) && table_applied_to[section] != 0;
  return has_table ? &relocation_tables[table_applied_to[section] - 1] : nullptr;
}

std::span<const Relocation> Image::relocations_in(SectionId section) const {
  const RelocationTable *table = table_for(section);
  return table != nullptr ? table->relocations : std::span<const Relocation>();
}

std::vector<const Relocation *> Image::loader_relocations(RelocationKind wanted) const {
  std::vector<const Relocation *> found;
  for (const RelocationTable &table : relocation_tables) {
    for (const Relocation &relocation :
         table.target ? std::span<const Relocation>() : table.relocations) {
      if (relocation.kind == wanted) {
        found.push_back(&relocation);
      }
    }
  }
  return found;
}

Target Image::target_of(const Relocation &relocation, std::int64_t bias) const {
  const std::uint64_t addend =
      static_cast<std::uint64_t>(relocation.addend) + static_cast<std::uint64_t>(bias);
  if (relocation.kind == RelocationKind::Base || relocation.kind == RelocationKind::Resolver) {
    return {place_pointed_to(addend), {}};
  }
  if (!relocation.symbol || relocation.kind == RelocationKind::Ignored) {
    return {};
  }
  const Symbol &symbol = symbols[relocation.symbol];
  if (!symbol.place) {
    return {{}, symbol.undefined ? relocation.symbol : SymbolId()};
  }
  // An addend may count from outside the thing meant, as in `table[i - 1]`.
  const auto wanted = static_cast<std::int64_t>(symbol.place.offset() + addend);
  const auto lowest =
      static_cast<std::int64_t>(symbol.type == SymbolType::Section ? 0 : symbol.place.offset());
  const std::uint64_t end = symbol.size != 0 && symbol.type != SymbolType::Section
                                ? symbol.place.offset() + symbol.size
                                : section_of(symbol.place).size;
  const std::int64_t highest = std::max(lowest, static_cast<std::int64_t>(end) - 1);
  return {{symbol.place.section(), static_cast<std::uint64_t>(std::clamp(wanted, lowest, highest))},
          relocation.symbol};
}

} // namespace tare
