// The things that a program is made of: functions, variables, literals and imports.
#pragma once

#include "model/reference.h"

namespace tare {

enum class BlockKind : std::uint8_t {
  Function,
  Object,
  Import,  ///< An undefined symbol. It has no place, but pays for what reaches it.
  Literal, ///< Unnamed data that something refers to.
  ExceptionTable,
  Stub,
  Slot,    ///< One pointer of the GOT, or of the start-up and exit lists.
  Strings, ///< Text that nothing was seen to refer to.
  Unknown,
};

/// Why a run of bytes has the owner that it has.
enum class Evidence : std::uint8_t {
  None,
  Section,
  Fill,
  Symbol,
  DynamicSymbol,
  Label,
  UnwindBounds,
  SoleUser,
  SeveralUsers,
  Text,
  Forwards,
  ExceptionTable,
  UnwindEntry,
  Relocation,
  BaseRelocation,
  SymbolEntry,
  SymbolName,
  DebugUnit,
  CompressedDebugUnit,
};
std::string_view describe(Evidence evidence);
/// Whether the bytes are a function's or variable's own, as opposed to something that it pays for.
constexpr bool is_definition(Evidence evidence) {
  return evidence >= Evidence::Symbol && evidence <= Evidence::UnwindBounds;
}

struct Block {
  Place start;
  std::uint64_t size = 0;
  SymbolId symbol; ///< The best of the names that it has.
  BlockId payer;   ///< Whose row it is counted in: itself, unless it serves one other block.
  BlockId parent;  ///< For the cold part of a function, the function.
  BlockKind kind = BlockKind::Unknown;
  Evidence evidence = Evidence::None;
  bool thumb = false;

  [[nodiscard]] Place end() const { return start + size; }
  /// Whether it is something that a row counts, as opposed to a part of something.
  [[nodiscard]] bool stands_alone() const { return kind <= BlockKind::Import; }
};

/// Imports first, then the rest in order of place. Blocks never overlap; the gaps are padding.
using Blocks = Table<BlockId, Block>;

/// Finds the block at a place in about constant time.
class BlockIndex {
public:
  BlockIndex() = default;
  BlockIndex(const Image &image, const Blocks &blocks);

  /// None for padding, and for sections that hold no blocks.
  [[nodiscard]] BlockId at(Place place) const;
  [[nodiscard]] IdRange<BlockId> in(SectionId section) const { return sections_[section].blocks; }

private:
  struct SectionIndex {
    IdRange<BlockId> blocks{BlockId(0), BlockId(0)};
    std::uint32_t first_bucket = 0;
    std::uint32_t bucket_count = 0;
    unsigned shift = 0;
  };
  struct Extent {
    std::uint64_t start, end;
  };
  Table<SectionId, SectionIndex> sections_;
  std::vector<std::uint32_t> buckets_; ///< The first block that ends after each bucket's start.
  std::vector<Extent> extents_;
};

} // namespace tare
