#include "waste/copies.h"

#include "profile/views.h"

#include <map>

namespace tare {

Finding finding_about(const Program &program, WasteKind kind, const std::vector<NodeId> &copies) {
  Finding finding;
  finding.kind = kind;
  finding.nodes = copies;
  finding.count = copies.size();
  std::map<SourceLocation, std::size_t> votes;
  NodeId named = copies.front();
  std::size_t most = 0;
  for (const NodeId copy : copies) {
    if (const SourceLocation source = program.source(copy);
        !source.file.empty() && ++votes[source] > most) {
      most = votes[source];
      finding.source = source;
      named = copy;
    }
  }
  finding.name = block_label(program.profile(named), program.block_id(named));
  return finding;
}

void claim_copy(Finding &finding, const Program &program, NodeId copy,
                std::span<const Share> shares) {
  const auto claim = [&](NodeId node) {
    for (const Share share : shares) {
      finding.claim(node, share, program.cost(node)[share]);
    }
  };
  claim(copy);
  for (const NodeId piece : program.pieces(copy)) {
    // The linker merges an object's strings by itself, and slots stay as long as their users do.
    const BlockKind kind = program.block(piece).kind;
    if (kind != BlockKind::Stub && kind != BlockKind::Slot &&
        (program.linked() || !program.section(piece).mergeable)) {
      claim(piece);
    }
  }
}

bool is_from_header(const Program &program, NodeId node) {
  const Unit *unit = program.unit(node);
  const std::string_view file = program.source(node).file;
  return unit != nullptr && !unit->artificial && !file.empty() && file != unit->path;
}

} // namespace tare
