// One unit of .debug_info: its header, its root entry, and the tables that its attributes index.
#pragma once

#include "dwarf/abbreviations.h"
#include "dwarf/sections.h"

namespace tare::dwarf {

struct UnitHeader {
  std::uint64_t offset = 0; ///< In the section.
  Bytes bytes;              ///< The whole unit. Other offsets count from its start.
  std::uint64_t first_entry = 0;
  std::uint64_t abbreviations = 0;
  FormParams params{};
  bool describes_type = false;
  std::uint64_t split_id = 0; ///< Joins a skeleton to its split unit, from DWARF 5 on.
  /// Where the tables of a split unit start.
  std::uint64_t string_offsets = 0;
  std::uint64_t range_lists = 0;

  /// What stands before the entries of a table of offsets or addresses, and of a table of lists.
  [[nodiscard]] std::uint64_t table_header_size() const {
    return params.Version >= 5 ? getUnitLengthFieldByteSize(params.Format) + 4 : 0;
  }
  [[nodiscard]] std::uint64_t list_header_size() const {
    return params.Version >= 5 ? table_header_size() + 4 : 0;
  }
};

/// `bytes` must be exactly one unit. Throws Malformed.
UnitHeader read_unit_header(Bytes bytes, std::uint64_t offset, bool big_endian);

/// The attributes of an entry that tare has a use for.
struct Entry {
  Tag tag = DW_TAG_null;
  Value name, low_pc, high_pc, ranges, location, file, line, origin;
};

/// The attributes that only a unit's root entry has.
struct Root : Entry {
  Value folder, producer, language, line_table, macros, macro_info, split_name, split_id;
  Value string_offsets_base, addresses_base, range_lists_base, location_lists_base;
};

struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Every method throws Malformed on damage.
class UnitReader {
public:
  UnitReader(const Sections &sections, const UnitHeader &header, Abbreviations &abbreviations,
             bool stop_at_offsets);
  /// For a split unit, whose addresses are in the file of its skeleton.
  UnitReader(const Sections &sections, const UnitHeader &header, Abbreviations &abbreviations,
             const UnitReader &skeleton);

  [[nodiscard]] const Sections &sections() const { return sections_; }
  [[nodiscard]] const UnitHeader &header() const { return header_; }
  [[nodiscard]] const Abbreviations &abbreviations() const { return abbreviations_; }
  [[nodiscard]] const Root &root() const { return root_; }
  [[nodiscard]] bool is_split() const { return skeleton_ != nullptr; }
  [[nodiscard]] std::uint64_t split_id() const {
    return root_.split_id ? root_.split_id.number : header_.split_id;
  }
  /// Confined to the unit.
  [[nodiscard]] Reader entries_from(std::uint64_t offset) const;

  /// Reads the attributes that follow an abbreviation code.
  Entry read_entry(Reader &reader, const Abbreviation &abbreviation) const;

  [[nodiscard]] std::string_view string(const Value &value) const;
  [[nodiscard]] std::uint64_t indexed_address(std::uint64_t index) const;
  /// The code that an entry covers, from its range list or its low and high address.
  [[nodiscard]] std::vector<AddressRange> code_ranges(const Entry &entry) const;

private:
  template <class Attributes>
  Attributes read_attributes(Reader &reader, const Abbreviation &abbreviation) const;
  [[nodiscard]] std::uint64_t address(const Value &value) const;
  [[nodiscard]] std::vector<AddressRange> read_range_list(const Value &value) const;
  [[nodiscard]] std::vector<AddressRange> read_range_pairs(std::uint64_t offset) const;

  const Sections &sections_;
  const UnitHeader &header_;
  const Abbreviations &abbreviations_;
  const UnitReader *skeleton_ = nullptr;
  Root root_;
};

} // namespace tare::dwarf
