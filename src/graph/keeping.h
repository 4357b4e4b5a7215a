// For any node of a program: why it is kept, and what would go with it.
#pragma once

#include "graph/dominators.h"

#include <map>

namespace tare {

class Keeping {
public:
  explicit Keeping(const Program &program);

  [[nodiscard]] const Program &program() const { return graph_.program(); }
  [[nodiscard]] const Reached &live() const { return graph_.live(); }
  [[nodiscard]] const Dominators &dominators() const { return dominators_; }
  /// Why nothing can be called dead; empty if something can.
  [[nodiscard]] const std::string &unknown() const { return unknown_; }

  /// What would go with the nodes.
  [[nodiscard]] Sizes retained(const std::vector<NodeId> &nodes) const;
  /// Why a chain that starts at `root` is kept. With no root, it is empty for what is dead.
  [[nodiscard]] std::string_view reason(NodeId root) const;
  /// The node that names a link of a chain. A slot, stub or table on the way is told by the name
  /// of what it belongs to.
  [[nodiscard]] NodeId told_as(NodeId link, bool last) const;

private:
  Graph graph_;
  std::string unknown_;
  std::string presumption_;
  Dominators dominators_;
  std::map<NodeId, RootKind> reasons_;
};

} // namespace tare
