// The DWARF sections of one file, inflated when first asked for.
#pragma once

#include "model/image.h"

#include <array>
#include <mutex>

namespace tare::dwarf {

enum class Part : std::uint8_t {
  Info,
  Abbrev,
  Str,
  LineStr,
  StrOffsets,
  Addr,
  Line,
  Ranges,
  RangeLists,
  Loc,
  LocLists,
  Macro,
  MacInfo,
  Count,
};

/// Safe to share between threads.
class Sections {
public:
  /// `supplementary` is the file that dwz moved shared entries and strings to. `suffix` ends
  /// the name of each section.
  explicit Sections(const Image &image, const Sections *supplementary = nullptr,
                    std::string_view suffix = "");

  [[nodiscard]] const Image &image() const { return image_; }
  [[nodiscard]] const Sections *supplementary() const { return supplementary_; }
  [[nodiscard]] SectionId id(Part part) const { return slots_[static_cast<std::size_t>(part)].id; }
  /// Empty if the section is absent. Throws Malformed if it cannot be inflated.
  [[nodiscard]] Bytes contents(Part part) const;
  /// Inflates a section ahead of its use, which is when any damage is reported.
  void prefetch(Part part) const;
  [[nodiscard]] Reader reader(Part part, std::uint64_t offset) const {
    return {contents(part), image_.big_endian, offset};
  }

private:
  struct Slot {
    SectionId id;
    std::once_flag once;
    SharedBytes contents;
    std::string damage;
  };
  const Image &image_;
  const Sections *supplementary_;
  mutable std::array<Slot, static_cast<std::size_t>(Part::Count)> slots_;
};

} // namespace tare::dwarf
