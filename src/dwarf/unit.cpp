#include "dwarf/unit.h"

#include <fmt/core.h>

namespace tare::dwarf {
namespace {

Value *field_for(Entry &entry, Attribute name) {
  switch (name) {
  case DW_AT_name:
    return &entry.name;
  case DW_AT_low_pc:
    return &entry.low_pc;
  case DW_AT_high_pc:
    return &entry.high_pc;
  case DW_AT_ranges:
    return &entry.ranges;
  case DW_AT_location:
    return &entry.location;
  case DW_AT_decl_file:
    return &entry.file;
  case DW_AT_decl_line:
    return &entry.line;
  case DW_AT_abstract_origin:
  case DW_AT_specification:
  case DW_AT_import:
    return &entry.origin;
  default:
    return nullptr;
  }
}

Value *field_for(Root &root, Attribute name) {
  switch (name) {
  case DW_AT_comp_dir:
    return &root.folder;
  case DW_AT_producer:
    return &root.producer;
  case DW_AT_language:
    return &root.language;
  case DW_AT_stmt_list:
    return &root.line_table;
  case DW_AT_macros:
  case DW_AT_GNU_macros:
    return &root.macros;
  case DW_AT_macro_info:
    return &root.macro_info;
  case DW_AT_dwo_name:
  case DW_AT_GNU_dwo_name:
    return &root.split_name;
  case DW_AT_GNU_dwo_id:
    return &root.split_id;
  case DW_AT_str_offsets_base:
    return &root.string_offsets_base;
  case DW_AT_addr_base:
  case DW_AT_GNU_addr_base:
    return &root.addresses_base;
  case DW_AT_rnglists_base:
  case DW_AT_GNU_ranges_base:
    return &root.range_lists_base;
  case DW_AT_loclists_base:
    return &root.location_lists_base;
  default:
    return field_for(static_cast<Entry &>(root), name);
  }
}

bool is_indexed_address(Form form) {
  return form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4) ||
         form == DW_FORM_GNU_addr_index;
}

} // namespace

UnitHeader read_unit_header(Bytes bytes, std::uint64_t offset, bool big_endian) {
  UnitHeader header;
  header.offset = offset;
  header.bytes = bytes;
  Reader unit(bytes, big_endian);
  const DwarfFormat format = read_initial_length(unit).format;
  FormParams &params = header.params;
  params.Format = format;
  params.Version = unit.u16();
  if (params.Version < 2 || params.Version > 5) {
    throw Malformed(fmt::format("a unit has the unknown DWARF version {}", params.Version));
  }
  const unsigned offset_size = params.getDwarfOffsetByteSize();
  if (params.Version < 5) {
    header.abbreviations = unit.number(offset_size);
    params.AddrSize = unit.u8();
  } else {
    const std::uint8_t type = unit.u8();
    params.AddrSize = unit.u8();
    header.abbreviations = unit.number(offset_size);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile) {
      header.split_id = unit.u64();
    } else if (type == DW_UT_type || type == DW_UT_split_type) {
      header.describes_type = true;
      unit.skip(8 + offset_size);
    }
  }
  if (params.AddrSize < 2 || params.AddrSize > 8) {
    throw Malformed("a unit has an impossible address size");
  }
  header.first_entry = unit.offset();
  return header;
}

UnitReader::UnitReader(const Sections &sections, const UnitHeader &header,
                       Abbreviations &abbreviations, bool stop_at_offsets)
    : sections_(sections), header_(header), abbreviations_(abbreviations) {
  abbreviations.load(sections.reader(Part::Abbrev, header.abbreviations), header.params,
                     stop_at_offsets);
  Reader reader = entries_from(header.first_entry);
  if (const std::uint64_t code = reader.done() ? 0 : reader.uleb()) {
    root_ = read_attributes<Root>(reader, abbreviations.find(code));
  }
}

UnitReader::UnitReader(const Sections &sections, const UnitHeader &header,
                       Abbreviations &abbreviations, const UnitReader &skeleton)
    : UnitReader(sections, header, abbreviations, false) {
  skeleton_ = &skeleton;
  root_.low_pc = skeleton.root_.low_pc;
  root_.string_offsets_base.number = header.string_offsets;
  root_.range_lists_base.number = header.range_lists;
}

Reader UnitReader::entries_from(std::uint64_t offset) const {
  return {header_.bytes, sections_.image().big_endian, offset};
}

template <class Attributes>
Attributes UnitReader::read_attributes(Reader &reader, const Abbreviation &abbreviation) const {
  Attributes entry;
  entry.tag = abbreviation.tag;
  for (const AttributeSpec &spec : abbreviations_.attributes(abbreviation)) {
    const Value value = spec.form == DW_FORM_implicit_const
                            ? Value{spec.form, static_cast<std::uint64_t>(spec.constant), {}}
                            : read_value(reader, spec.form, header_.params);
    if (Value *field = field_for(entry, spec.name)) {
      *field = value;
    }
  }
  return entry;
}

Entry UnitReader::read_entry(Reader &reader, const Abbreviation &abbreviation) const {
  return read_attributes<Entry>(reader, abbreviation);
}

std::string_view UnitReader::string(const Value &value) const {
  switch (value.form) {
  case DW_FORM_string:
    return as_text(value.bytes);
  case DW_FORM_strp:
    return sections_.reader(Part::Str, value.number).string();
  case DW_FORM_line_strp:
    return sections_.reader(Part::LineStr, value.number).string();
  case DW_FORM_GNU_strp_alt:
  case DW_FORM_strp_sup:
    return sections_.supplementary() == nullptr
               ? std::string_view()
               : sections_.supplementary()->reader(Part::Str, value.number).string();
  case DW_FORM_strx:
  case DW_FORM_strx1:
  case DW_FORM_strx2:
  case DW_FORM_strx3:
  case DW_FORM_strx4:
  case DW_FORM_GNU_str_index: {
    const unsigned width = header_.params.getDwarfOffsetByteSize();
    Reader offsets = sections_.reader(Part::StrOffsets,
                                      root_.string_offsets_base.number + (value.number * width));
    return sections_.reader(Part::Str, offsets.number(width)).string();
  }
  default:
    return {};
  }
}

std::uint64_t UnitReader::indexed_address(std::uint64_t index) const {
  if (is_split()) {
    return skeleton_->indexed_address(index);
  }
  const unsigned width = header_.params.AddrSize;
  return sections_.reader(Part::Addr, root_.addresses_base.number + (index * width)).number(width);
}

std::uint64_t UnitReader::address(const Value &value) const {
  return is_indexed_address(value.form) ? indexed_address(value.number) : value.number;
}

std::vector<AddressRange> UnitReader::code_ranges(const Entry &entry) const {
  if (entry.ranges && header_.params.Version >= 5) {
    // Before version 11, GCC kept a split unit's lists with its skeleton.
    return (is_split() && !sections_.id(Part::RangeLists) ? skeleton_ : this)
        ->read_range_list(entry.ranges);
  }
  if (entry.ranges) {
    return is_split() ? skeleton_->read_range_pairs(skeleton_->root_.range_lists_base.number +
                                                    entry.ranges.number)
                      : read_range_pairs(entry.ranges.number);
  }
  if (!entry.low_pc || !entry.high_pc) {
    return {};
  }
  const std::uint64_t begin = address(entry.low_pc);
  const bool is_address =
      entry.high_pc.form == DW_FORM_addr || is_indexed_address(entry.high_pc.form);
  return {{begin, is_address ? address(entry.high_pc) : begin + entry.high_pc.number}};
}

std::vector<AddressRange> UnitReader::read_range_pairs(std::uint64_t offset) const {
  const unsigned width = header_.params.AddrSize;
  const std::uint64_t new_base = ~std::uint64_t{0} >> (64 - (8 * width));
  std::vector<AddressRange> ranges;
  std::uint64_t base = address(root_.low_pc);
  for (Reader list = sections_.reader(Part::Ranges, offset);;) {
    const std::uint64_t begin = list.number(width);
    const std::uint64_t end = list.number(width);
    if (begin == 0 && end == 0) {
      return ranges;
    }
    if (begin == new_base) {
      base = end;
    } else {
      ranges.push_back({base + begin, base + end});
    }
  }
}

std::vector<AddressRange> UnitReader::read_range_list(const Value &value) const {
  std::uint64_t offset = value.number;
  if (value.form == DW_FORM_rnglistx) {
    const unsigned width = header_.params.getDwarfOffsetByteSize();
    const std::uint64_t table = root_.range_lists_base.number;
    offset =
        table + sections_.reader(Part::RangeLists, table + (value.number * width)).number(width);
  }
  const unsigned width = header_.params.AddrSize;
  std::vector<AddressRange> ranges;
  std::uint64_t base = address(root_.low_pc);
  // The linker leaves a base of 0 for code that it dropped, whose offsets then mean nothing.
  bool dropped = false;
  Reader list = sections_.reader(Part::RangeLists, offset);
  while (const std::uint8_t kind = list.u8()) {
    const auto indexed = [&] { return indexed_address(list.uleb()); };
    const auto with_length = [&](std::uint64_t begin) {
      ranges.push_back({begin, begin + list.uleb()});
    };
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
      base = kind == DW_RLE_base_address ? list.number(width) : indexed();
      dropped = base == 0;
      break;
    case DW_RLE_startx_endx:
      ranges.push_back({indexed(), indexed()});
      break;
    case DW_RLE_start_end:
      ranges.push_back({list.number(width), list.number(width)});
      break;
    case DW_RLE_startx_length:
      with_length(indexed());
      break;
    case DW_RLE_start_length:
      with_length(list.number(width));
      break;
    case DW_RLE_offset_pair: {
      const AddressRange pair{base + list.uleb(), base + list.uleb()};
      if (!dropped) {
        ranges.push_back(pair);
      }
      break;
    }
    default:
      throw Malformed("a range list has an unknown kind of entry");
    }
  }
  return ranges;
}

} // namespace tare::dwarf
