// Works out which unit each byte of the debug sections belongs to.
//
// The linker lays each section out in unit order, so a unit owns a section's bytes from the lowest
// offset that it refers to up to the next unit's. Strings are merged, and go to their first user.
#pragma once

#include "dwarf/unit.h"
#include "model/debug_info.h"

namespace tare::dwarf {

/// Collects the claims of one worker, which meets units in rising order.
class Claims {
public:
  explicit Claims(const Sections &sections);

  void begin_unit(UnitId unit);
  /// Takes note of an offset that an entry holds.
  void note(Step::Kind kind, std::uint64_t offset) {
    if (kind == Step::Kind::String) {
      note_string(strings_, offset);
    } else if (kind == Step::Kind::LineString) {
      note_string(line_strings_, offset);
    } else {
      std::uint64_t &lowest = kind == Step::Kind::Locations ? locations_ : ranges_;
      lowest = std::min(lowest, offset);
    }
  }
  /// Claims what the unit's header and root entry point to, and the lists that were noted.
  void end_unit(const UnitReader &unit);

  std::vector<DebugClaim> take() { return std::move(claims_); }

private:
  struct Strings {
    Part part;
    std::vector<bool> seen;
  };
  void note_string(Strings &strings, std::uint64_t offset) {
    if (offset < strings.seen.size() && !strings.seen[offset]) {
      strings.seen[offset] = true;
      claim(strings.part, offset);
    }
  }
  void claim(Part part, std::uint64_t offset);
  void claim_indexed_strings(const UnitReader &unit);

  const Sections &sections_;
  Strings strings_{Part::Str, {}};
  Strings line_strings_{Part::LineStr, {}};
  UnitId unit_;
  std::uint64_t locations_ = 0;
  std::uint64_t ranges_ = 0;
  std::vector<DebugClaim> claims_;
};

/// Sorts the workers' claims, and turns each one's header into its unit. `units` has the id of each
/// header.
void number_claims(std::vector<DebugClaim> &claims, std::span<const UnitHeader> headers,
                   std::span<const UnitId> units);

/// Claims the sections that entries do not point to: the indexes, which name their unit, DWARF 4's
/// type units, and .debug_frame, whose records name their function.
std::vector<DebugClaim> claim_side_tables(const Image &image, const DebugInfo &debug,
                                          std::span<const UnitHeader> headers,
                                          std::span<const UnitId> units);

} // namespace tare::dwarf
