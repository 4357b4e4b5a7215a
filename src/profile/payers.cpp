#include "profile/payers.h"

#include "base/interner.h"

namespace tare {
namespace {

/// GCC moves the unlikely paths of `f` to `f.cold`. Many files may each have a static `f`.
void find_cold_parts(const Image &image, const BlockIndex &index, Blocks &blocks) {
  using NameId = Id<struct ParentName>;
  Interner<NameId> names;
  std::vector<std::pair<BlockId, NameId>> cold_parts;
  for (const BlockId id : blocks.ids()) {
    if (blocks[id].kind != BlockKind::Function || !blocks[id].symbol) {
      continue;
    }
    const Symbol &symbol = image.symbols[blocks[id].symbol];
    constexpr std::size_t longest_suffix = 12;
    const std::size_t at = symbol.name.find(
        ".cold", symbol.name.size() - std::min(symbol.name.size(), longest_suffix));
    if (at != std::string_view::npos && at != 0) {
      cold_parts.emplace_back(id, names.intern_without_copy(symbol.name.substr(0, at)));
    }
  }
  if (cold_parts.empty()) {
    return;
  }
  // The name may be that of any alias, so all symbols are looked up, not just the blocks' own.
  llvm::DenseMap<std::pair<std::uint32_t, std::uint32_t>, BlockId> by_name_and_file;
  for (const Symbol &symbol : image.symbols) {
    if (const NameId name = symbol.type == SymbolType::Function && !symbol.dynamic
                                ? names.find(symbol.name)
                                : NameId()) {
      by_name_and_file.try_emplace({name.value, symbol.file.value}, index.at(symbol.place));
    }
  }
  for (const auto &[part, name] : cold_parts) {
    const SymbolId file = image.symbols[blocks[part].symbol].file;
    const BlockId local = by_name_and_file.lookup({name.value, file.value});
    const BlockId parent = local ? local : by_name_and_file.lookup({name.value, SymbolId::none});
    blocks[part].parent = parent != part ? parent : BlockId();
  }
}

void charge_forwarders(Structure &structure, BlockKind kind) {
  Blocks &blocks = structure.blocks;
  for (const BlockId id : blocks.ids()) {
    if (blocks[id].kind != kind) {
      continue;
    }
    for (const Reference &reference : structure.references_from(id)) {
      const BlockId target = blocks[reference.to].payer;
      if (blocks[id].payer == id && blocks[target].stands_alone()) {
        blocks[id].payer = target;
        blocks[id].evidence = Evidence::Forwards;
      }
    }
  }
}

/// Each literal starts with no user, gains one, and may turn out to have several. A change is
/// passed on to the literals that it points to, so each is visited at most twice.
void charge_sole_users(Structure &structure) {
  Blocks &blocks = structure.blocks;
  const auto serves = [&](BlockId id) {
    return blocks[id].kind == BlockKind::Literal || blocks[id].kind == BlockKind::ExceptionTable;
  };
  const BlockId several = blocks.next_id();
  Table<BlockId, BlockId> user(blocks.size());
  std::vector<BlockId> changed;
  const auto pass_on = [&](BlockId from, BlockId owner) {
    for (const Reference &reference : structure.references_from(from)) {
      BlockId &known = user[reference.to];
      if (serves(reference.to) && known != owner && known != several) {
        known = known ? several : owner;
        changed.push_back(reference.to);
      }
    }
  };
  for (const BlockId id : blocks.ids()) {
    if (!serves(id)) {
      pass_on(id, structure.principal(id));
    }
    while (!changed.empty()) {
      const BlockId literal = changed.back();
      changed.pop_back();
      pass_on(literal, user[literal]);
    }
  }
  for (const BlockId id : blocks.ids()) {
    if (user[id] && user[id] != several) {
      blocks[id].payer = user[id];
      blocks[id].evidence =
          blocks[id].kind == BlockKind::Literal ? Evidence::SoleUser : Evidence::ExceptionTable;
    }
  }
}

} // namespace

void assign_payers(const Image &image, Structure &structure) {
  for (const BlockId id : structure.blocks.ids()) {
    structure.blocks[id].payer = id;
  }
  find_cold_parts(image, structure.index, structure.blocks);
  charge_forwarders(structure, BlockKind::Slot);
  charge_forwarders(structure, BlockKind::Stub);
  charge_sole_users(structure);
}

} // namespace tare
