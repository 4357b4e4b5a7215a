// Every byte of an image, in runs that each have one owner.
#pragma once

#include "model/blocks.h"
#include "model/debug_info.h"

namespace tare {

struct Atom {
  Place start;
  std::uint64_t size = 0;
  BlockId block; ///< The block that these bytes are, or that they describe.
  UnitId unit;   ///< Set for debug bytes only; a block's unit is in its attribution.
  Evidence evidence = Evidence::None;
};

/// Stores only the runs that have an owner. The rest are made up while iterating.
class Atoms {
public:
  Atoms() = default;
  /// Each list is sorted by start. Where claims overlap, the earlier start wins.
  Atoms(const Image &image, std::vector<std::vector<Atom>> claims);

  /// Calls `visit(atom)` for runs that cover a section exactly, in order.
  template <class Visit> void for_each_in(const Image &image, SectionId id, Visit &&visit) const {
    const Section &section = image.sections[id];
    const Evidence unowned =
        section.content == Content::Unknown ? Evidence::None
        : section.content == Content::Padding || (holds_blocks_ && section.holds_blocks())
            ? Evidence::Fill
            : Evidence::Section;
    const Place end = image.end_of(id);
    Place covered(id, 0);
    for (Atom atom : by_section_.holds(id) ? by_section_[id] : std::span<const Atom>()) {
      const Place atom_end = std::min(atom.start + atom.size, end);
      atom.start = std::max(atom.start, covered);
      if (atom_end <= atom.start) {
        continue;
      }
      if (covered < atom.start) {
        visit(Atom{covered, atom.start - covered, {}, {}, unowned});
      }
      atom.size = atom_end - atom.start;
      visit(atom);
      covered = atom_end;
    }
    if (covered < end) {
      visit(Atom{covered, end - covered, {}, {}, unowned});
    }
  }

  template <class Visit> void for_each(const Image &image, Visit visit) const {
    for (const SectionId id : image.sections.ids()) {
      for_each_in(image, id, visit);
    }
  }

private:
  bool holds_blocks_ = false;
  std::vector<std::vector<Atom>> storage_;
  Table<SectionId, std::span<const Atom>> by_section_;
};

} // namespace tare
