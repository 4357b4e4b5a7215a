// What would go with a node: the nodes that every chain from a root reaches through it.
#pragma once

#include "graph/graph.h"

namespace tare {

class Dominators {
public:
  Dominators(const Graph &graph, std::span<const NodeId> roots);

  /// The node and all that it dominates; empty if no root reaches it.
  [[nodiscard]] std::span<const NodeId> retained_by(NodeId node) const {
    return std::span(order_).subspan(extent_[node].first, extent_[node].size);
  }
  /// What those nodes cost.
  [[nodiscard]] Sizes retained_size(NodeId node) const {
    return cost_before_[extent_[node].first + extent_[node].size] -
           cost_before_[extent_[node].first];
  }
  /// The same for several nodes, of which one may dominate another.
  [[nodiscard]] Sizes retained_size(std::vector<NodeId> nodes) const;

private:
  struct Extent {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };
  std::vector<NodeId> order_; ///< The dominator tree in preorder.
  std::vector<Sizes> cost_before_;
  Table<NodeId, Extent> extent_;
};

} // namespace tare
