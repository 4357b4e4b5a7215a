#include "profile/structure.h"

#include "base/interner.h"
#include "base/names.h"
#include "base/phase.h"
#include "profile/literals.h"
#include "profile/outline.h"
#include "profile/payers.h"

namespace tare {
namespace {

Table<SymbolId, BlockId> place_symbols(const Image &image, const Structure &structure) {
  Interner<BlockId> imports;
  for (const Block &block : structure.blocks) {
    if (block.kind != BlockKind::Import) {
      break;
    }
    imports.intern_without_copy(without_version(image.symbols[block.symbol].name));
  }
  Table<SymbolId, BlockId> block_of(image.symbols.size());
  for (const SymbolId id : image.symbols.ids()) {
    const Symbol &symbol = image.symbols[id];
    if (symbol.undefined) {
      block_of[id] = imports.find(without_version(symbol.name));
    } else if (symbol.type != SymbolType::Section) {
      block_of[id] = structure.index.at(symbol.place);
    }
  }
  return block_of;
}

/// Sets each reference's target block, and drops those that start or end in padding.
void connect_references(Structure &structure) {
  auto &references = structure.references;
  structure.first_reference.reserve(structure.blocks.size() + 1);
  std::size_t kept = 0;
  std::size_t next = 0;
  for (const Block &block : structure.blocks) {
    structure.first_reference.add(static_cast<std::uint32_t>(kept));
    for (; next < references.size() && references[next].site < block.end(); ++next) {
      Reference &reference = references[next];
      reference.to = reference.target ? structure.index.at(reference.target)
                                      : structure.block_of[reference.symbol];
      if (reference.to && reference.site >= block.start) {
        references[kept++] = reference;
      }
    }
  }
  references.resize(kept);
  structure.first_reference.add(static_cast<std::uint32_t>(kept));
}

} // namespace

Structure find_structure(const Image &image, Reach reach, Workers workers) {
  Structure structure;
  {
    const Blocks outline = phase("outline", [&] { return outline_blocks(image); });
    const BlockIndex index(image, outline);
    structure.references =
        phase("references", [&] { return find_references(image, outline, index, reach, workers); });
    structure.blocks = phase(
        "literals", [&] { return cut_literals(image, outline, index, structure.references); });
  }
  phase("connect", [&] {
    structure.index = BlockIndex(image, structure.blocks);
    structure.block_of = place_symbols(image, structure);
    connect_references(structure);
  });
  phase("payers", [&] { assign_payers(image, structure); });
  return structure;
}

} // namespace tare
