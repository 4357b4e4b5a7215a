// Which block's cost each atom is a part of.
#pragma once

#include "graph/program.h"

namespace tare {

/// Must be shown every atom of a profile in order, since padding goes with what it follows.
class ShareFinder {
public:
  /// The block is none for bytes that no block pays for.
  std::pair<BlockId, Share> next(const Section &section, const Atom &atom) {
    const bool pads_previous = atom.evidence == Evidence::Fill &&
                               previous_.start.section() == atom.start.section() &&
                               atom.size < std::max<std::uint64_t>(section.alignment, 16);
    const BlockId block = pads_previous ? previous_.block : atom.block;
    previous_ = atom;
    return {block, share_of(section, atom.evidence)};
  }

private:
  static Share share_of(const Section &section, Evidence evidence) {
    switch (evidence) {
    case Evidence::UnwindEntry:
      return Share::Unwind;
    case Evidence::BaseRelocation:
      return Share::BaseRelocations;
    case Evidence::Relocation:
      return Share::OtherRelocations;
    case Evidence::SymbolEntry:
    case Evidence::SymbolName:
      return section.allocated ? Share::DynamicSymbols : Share::StaticSymbols;
    default:
      return Share::Body;
    }
  }

  Atom previous_;
};

} // namespace tare
