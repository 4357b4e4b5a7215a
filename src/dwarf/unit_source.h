// Hands out the units of .debug_info in order.
#pragma once

#include "dwarf/unit.h"
#include "elf/inflate.h"

namespace tare::dwarf {

/// Every method throws Malformed on damage.
class UnitSource {
public:
  /// With `stream`, a linked file's compressed section is inflated a unit at a time. That saves
  /// hundreds of megabytes, and the time that the system takes to supply them.
  UnitSource(const Sections &sections, bool stream);

  /// Nothing at the end. A streamed unit's bytes are in `buffer`.
  std::optional<UnitHeader> next(std::vector<std::uint8_t> &buffer);

private:
  Bytes inflate_next(std::vector<std::uint8_t> &buffer);

  const Sections &sections_;
  std::optional<elf::Inflater> inflater_;
  std::uint64_t offset_ = 0;
};

/// The unit at an offset in a section. Throws Malformed.
UnitHeader unit_at(Bytes section, std::uint64_t offset, bool big_endian);

/// Appends the headers of all units, whose bytes stay valid. Those before any damage are kept.
void list_units(const Sections &sections, std::vector<UnitHeader> &headers);

} // namespace tare::dwarf
