#include "dwarf/claims.h"

#include "base/sorted.h"
#include "elf/debug_file.h"
#include "elf/inflate.h"

#include <unordered_map>

namespace tare::dwarf {
namespace {

constexpr std::uint64_t unused = ~std::uint64_t{0};

/// Claims each length-prefixed record of a section for the unit that `owner` finds in it.
void claim_records(std::vector<DebugClaim> &claims, const Image &image, std::string_view name,
                   auto owner) {
  const SectionId id = elf::debug_section(image, name);
  if (!id) {
    return;
  }
  const SharedBytes contents = elf::section_contents(image, id);
  for (Reader section(contents.bytes, image.big_endian); section.remaining() >= 4;) {
    const Place start(id, section.offset());
    const auto [length, format] = read_initial_length(section);
    if (Reader record = section.take(length); !record.done()) {
      claims.push_back({start, owner(record, getDwarfOffsetByteSize(format))});
    }
  }
}

/// A type unit shares its abbreviations with the unit that it was compiled with.
class TypeMakers {
public:
  TypeMakers(std::span<const UnitHeader> headers, std::span<const UnitId> units) {
    for (std::size_t index = 0; index < headers.size(); ++index) {
      if (units[index]) {
        makers_.emplace(headers[index].abbreviations, units[index]);
      }
    }
  }

  [[nodiscard]] UnitId of(std::uint64_t abbreviations) const {
    const auto maker = makers_.find(abbreviations);
    return maker == makers_.end() ? UnitId() : maker->second;
  }

private:
  std::unordered_map<std::uint64_t, UnitId> makers_;
};

} // namespace

Claims::Claims(const Sections &sections) : sections_(sections) {
  for (Strings *strings : {&strings_, &line_strings_}) {
    if (const SectionId id = sections.id(strings->part)) {
      strings->seen.resize(elf::inflated_size(sections.image(), id));
    }
  }
}

void Claims::begin_unit(UnitId unit) {
  unit_ = unit;
  locations_ = ranges_ = unused;
}

void Claims::claim(Part part, std::uint64_t offset) {
  if (const SectionId id = sections_.id(part); id && offset <= Place::max_offset) {
    claims_.push_back({{id, offset}, unit_});
  }
}

void Claims::claim_indexed_strings(const UnitReader &unit) {
  const unsigned width = unit.header().params.getDwarfOffsetByteSize();
  Reader section = sections_.reader(Part::StrOffsets, unit.root().string_offsets_base.number -
                                                          unit.header().table_header_size());
  Reader offsets = section.take(read_initial_length(section).length);
  for (offsets.skip(4); offsets.remaining() >= width;) {
    note_string(strings_, offsets.number(width));
  }
}

void Claims::end_unit(const UnitReader &unit) {
  const UnitHeader &header = unit.header();
  const Root &root = unit.root();
  const bool version_5 = header.params.Version >= 5;
  // DWARF 5 points past the header of a table.
  const std::uint64_t table_header = header.table_header_size();
  const std::uint64_t list_header = header.list_header_size();
  const auto claim_from = [&](Part part, const Value &offset, std::uint64_t header_size = 0) {
    if (offset) {
      claim(part, offset.number - std::min(offset.number, header_size));
    }
  };
  const auto claim_lists = [&](Part part, const Value &base, std::uint64_t lowest) {
    claim_from(part, base || lowest == unused ? base : Value{DW_FORM_sec_offset, lowest, {}},
               list_header);
  };
  claim(Part::Info, header.offset);
  claim(Part::Abbrev, header.abbreviations);
  claim_from(Part::Line, root.line_table);
  claim_from(Part::Macro, root.macros);
  claim_from(Part::MacInfo, root.macro_info);
  claim_from(Part::Addr, root.addresses_base, table_header);
  claim_from(Part::StrOffsets, root.string_offsets_base, table_header);
  claim_lists(version_5 ? Part::LocLists : Part::Loc, root.location_lists_base, locations_);
  claim_lists(version_5 ? Part::RangeLists : Part::Ranges, root.range_lists_base, ranges_);
  if (root.string_offsets_base) {
    claim_indexed_strings(unit);
  }
}

void number_claims(std::vector<DebugClaim> &claims, std::span<const UnitHeader> headers,
                   std::span<const UnitId> units) {
  // The first header to use a string gets it, whichever worker read that header.
  std::ranges::sort(claims);
  const TypeMakers makers(headers, units);
  for (DebugClaim &claim : claims) {
    const UnitHeader &header = headers[claim.unit.value];
    claim.unit = header.describes_type ? makers.of(header.abbreviations) : units[claim.unit.value];
  }
}

std::vector<DebugClaim> claim_side_tables(const Image &image, const DebugInfo &debug,
                                          std::span<const UnitHeader> headers,
                                          std::span<const UnitId> units) {
  const auto unit_from = [&](std::uint64_t offset) {
    const UnitHeader *header = find_sorted(headers, offset, &UnitHeader::offset);
    return header == nullptr ? UnitId() : units[static_cast<std::size_t>(header - headers.data())];
  };
  std::vector<DebugClaim> claims;
  for (const std::string_view name :
       {"aranges", "pubnames", "pubtypes", "gnu_pubnames", "gnu_pubtypes"}) {
    claim_records(claims, image, name, [&](Reader record, unsigned width) {
      record.u16();
      return unit_from(record.number(width));
    });
  }
  claim_records(claims, image, "names", [&](Reader record, unsigned width) {
    record.u32();
    const std::uint32_t unit_count = record.u32();
    record.skip(20);
    record.skip(record.u32());
    return unit_count == 1 ? unit_from(record.number(width)) : UnitId();
  });
  const TypeMakers makers(headers, units);
  claim_records(claims, image, "types", [&](Reader record, unsigned width) {
    record.u16();
    return makers.of(record.number(width));
  });
  const std::size_t first_frame = claims.size();
  claim_records(claims, image, "frame", [&](Reader record, unsigned width) {
    if (record.signed_number(width) == -1) {
      return UnitId();
    }
    const Place function = image.place_at(record.number(image.word_size));
    const UnitRange *range = last_at_or_before(debug.ranges, function, &UnitRange::start);
    return range != nullptr && function - range->start < range->size ? range->unit : UnitId();
  });
  // A common record, or one for a function that was dropped, goes with the record after it.
  for (std::size_t index = claims.size(); index-- > first_frame + 1;) {
    if (!claims[index - 1].unit) {
      claims[index - 1].unit = claims[index].unit;
    }
  }
  return claims;
}

} // namespace tare::dwarf
