// An image's blocks, with what refers to what and who pays for what.
#pragma once

#include "profile/references.h"

namespace tare {

struct Structure {
  Blocks blocks;
  BlockIndex index;
  /// The block that each symbol names or lies in.
  Table<SymbolId, BlockId> block_of;
  std::vector<Reference> references;
  /// Where each block's references start, with one more entry for the end.
  Table<BlockId, std::uint32_t> first_reference;

  [[nodiscard]] std::span<const Reference> references_from(BlockId id) const {
    return {references.data() + first_reference[id],
            references.data() + first_reference[id.next()]};
  }
  /// The blocks that start from `start` up to `end`.
  [[nodiscard]] IdRange<BlockId> blocks_within(Place start, Place end) const {
    const auto first = std::ranges::lower_bound(blocks, start, {}, &Block::start);
    const auto last = std::ranges::lower_bound(first, blocks.end(), end, {}, &Block::start);
    return {BlockId(first - blocks.begin()), BlockId(last - blocks.begin())};
  }
  /// The function or variable that a block is a part of, cold parts included.
  [[nodiscard]] BlockId principal(BlockId id) const {
    const BlockId payer = blocks[id].payer;
    return blocks[payer].parent ? blocks[payer].parent : payer;
  }
};

Structure find_structure(const Image &image, Reach reach, Workers workers);

} // namespace tare
