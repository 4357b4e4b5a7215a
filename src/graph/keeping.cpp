#include "graph/keeping.h"

namespace tare {

Keeping::Keeping(const Program &program)
    : graph_(program), unknown_(why_liveness_is_unknown(program)),
      presumption_(unknown_.empty() ? "" : "it is taken to be live, since " + unknown_),
      dominators_(graph_, graph_.roots_where([](RootKind) { return true; })) {
  for (const Root &root : graph_.roots()) {
    reasons_.try_emplace(root.node, root.kind);
  }
}

Sizes Keeping::retained(const std::vector<NodeId> &nodes) const {
  Sizes sizes = dominators_.retained_size(nodes);
  // What is dead keeps nothing, and takes just its own bytes with it.
  for (const NodeId node : nodes) {
    sizes += live().contains(node) ? Sizes() : graph_.program().cost(node).total();
  }
  return sizes;
}

std::string_view Keeping::reason(NodeId root) const {
  return root ? describe(reasons_.at(root)) : presumption_;
}

NodeId Keeping::told_as(NodeId link, bool last) const {
  const Program &program = graph_.program();
  return last && program.block(link).parent ? link : program.principal(link);
}

} // namespace tare
