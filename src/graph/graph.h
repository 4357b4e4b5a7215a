// What keeps what: a program's references as flat edge arrays, with its roots.
#pragma once

#include "graph/roots.h"

namespace tare {

/// A search from roots, which finds the shortest chain to everything that they keep.
struct Reached {
  /// The node that each was first reached from. A root has itself; what was not reached has none.
  Table<NodeId, NodeId> from;
  [[nodiscard]] bool contains(NodeId node) const { return static_cast<bool>(from[node]); }
};

class Graph {
public:
  explicit Graph(const Program &program);

  [[nodiscard]] const Program &program() const { return program_; }
  [[nodiscard]] std::span<const NodeId> successors(NodeId node) const { return successors_[node]; }
  [[nodiscard]] const std::vector<Root> &roots() const { return roots_; }

  /// The nodes of the roots whose kind passes `test`.
  template <class Test> [[nodiscard]] std::vector<NodeId> roots_where(Test test) const {
    std::vector<NodeId> nodes;
    for (const Root &root : roots_) {
      if (test(root.kind)) {
        nodes.push_back(root.node);
      }
    }
    return nodes;
  }
  /// Adds what `starts` reach to `reached`, and returns the nodes that were new.
  std::vector<NodeId> extend(Reached &reached, std::span<const NodeId> starts) const;
  [[nodiscard]] Reached reach(std::span<const NodeId> starts) const;

  /// From every root.
  [[nodiscard]] const Reached &live() const { return live_; }
  /// From every root but the exports that nothing is known to use.
  [[nodiscard]] const Reached &needed() const { return needed_; }

private:
  const Program &program_;
  Adjacency<NodeId, NodeId> successors_;
  std::vector<Root> roots_;
  Reached live_;
  Reached needed_;
};

/// Why nothing can be called dead in this program; empty if something can.
std::string why_liveness_is_unknown(const Program &program);

} // namespace tare
