#include "build/validate/call_graph.h"

#include "base/names.h"
#include "build/validate/call_checks.h"
#include "profile/structure.h"

namespace tare {

CallGraph build_call_graph(const Image &image, bool marks_constants, bool marks_functions) {
  const Structure structure = find_structure(image, Reach::All, Workers(1));
  const auto get_name = [&](BlockId id) {
    const SymbolId symbol = structure.blocks[structure.principal(id)].symbol;
    return symbol ? stable_name(without_version(image.symbols[symbol].name)) : std::string_view();
  };
  std::set<BlockId> strong_exports;
  for (const SymbolId id : image.symbols.ids()) {
    // Every user of a weak C++ function has an equivalent definition, so it may be inlined.
    const Symbol &symbol = image.symbols[id];
    if (!symbol.exported() || !symbol.place || symbol.name.starts_with("_ZT") ||
        (symbol.binding != Binding::Global && is_mangled(symbol.name))) {
      continue;
    }
    if (symbol.type == SymbolType::Function
            ? marks_functions
            : marks_constants && !image.section_of(symbol.place).writable) {
      strong_exports.insert(structure.block_of[id]);
    }
  }
  CallGraph graph;
  for (const BlockId caller : structure.blocks.ids()) {
    if (structure.blocks[caller].kind != BlockKind::Function || get_name(caller).empty()) {
      continue;
    }
    auto &calls = graph[std::string(get_name(caller))];
    for (const Reference &reference : structure.references_from(caller)) {
      if (!reference.to || reference.guessed) {
        continue;
      }
      const BlockKind kind = structure.blocks[reference.to].kind;
      const bool is_indirect = kind == BlockKind::Stub || kind == BlockKind::Slot;
      const BlockId callee = structure.principal(reference.to);
      if (is_indirect && strong_exports.contains(callee)) {
        ++calls[std::string(interposable_prefix).append(get_name(callee))];
      } else if ((is_indirect || reference.use == Use::Call) &&
                 callee != structure.principal(caller)) {
        ++calls[std::string(get_name(callee))];
      }
    }
  }
  return graph;
}

} // namespace tare
