// Bytes that could go, and how.
#pragma once

#include "graph/program.h"

namespace tare {

enum class WasteKind : std::uint8_t {
  DuplicateData,
  StaticInit,
  DuplicateCode,
  DeadCode,
  DeadVtable,
  Relocations,
  Exports,
  Layout,
};
constexpr auto waste_kind_names =
    std::to_array<std::string_view>({"duplicate-data", "static-init", "duplicate-code", "dead-code",
                                     "dead-vtable", "relocations", "exports", "layout"});

inline std::string_view name_of(WasteKind kind) {
  return waste_kind_names[static_cast<std::size_t>(kind)];
}

/// A named number in a finding or a summary.
struct Figure {
  std::string_view name; ///< Its JSON key.
  std::uint64_t value = 0;
};

struct Finding {
  WasteKind kind = WasteKind::Layout;
  std::string name; ///< Mangled, if it is a symbol's.
  std::uint64_t count = 1;
  Sizes saved;
  bool exact = false;
  SourceLocation source;
  std::vector<NodeId> nodes; ///< What it is about, for naming symbols and units.
  std::string detail;
  std::string remedy;
  std::vector<Figure> figures;
  std::string_view kept_by; ///< For a vtable: what lets it survive.
  std::vector<std::pair<const Image *, SectionId>> sections; ///< Those that a linker would remove.
  const Program *program = nullptr;

  /// Where the saving comes from, so that a total can count each byte once.
  struct Claim {
    NodeId node; ///< None for bytes that belong to no node.
    Share share = Share::Body;
    Sizes sizes;
  };
  std::vector<Claim> claims;

  void claim(NodeId node, Share share, Sizes sizes) {
    if (sizes != Sizes()) {
      claims.push_back({node, share, sizes});
      saved += sizes;
    }
  }
  /// Claims all that a node costs.
  void claim_node(const Program &owner, NodeId node) {
    for (const Share share : all_shares) {
      claim(node, share, owner.cost(node)[share]);
    }
  }
};

/// What a detector returns.
struct Findings {
  std::vector<Finding> findings;
  std::vector<std::string> notes;
};

} // namespace tare
