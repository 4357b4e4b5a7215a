// Which nodes are the same once their references are resolved.
#pragma once

#include "graph/program.h"

namespace tare {

class Sameness {
public:
  Sameness(const Program &program, Workers workers);

  /// Equal for functions, literals and copies of a constant that could stand for each other.
  [[nodiscard]] std::uint32_t class_of(NodeId node) const { return classes_[node]; }
  /// Equal for nodes with the same bytes and the same targets, whatever their names.
  [[nodiscard]] std::uint64_t contents_of(NodeId node) const;

private:
  void refine();

  const Program &program_;
  Table<NodeId, std::uint64_t> hashes_; ///< Of the bytes, and of where references stand in them.
  Table<NodeId, std::uint32_t> classes_;
};

/// Whether it is a variable or constant of which each unit can have its own.
bool has_internal_linkage(const Program &program, NodeId node);

/// Calls `visit` with the nodes of each key, in rising order.
template <class Key, class Visit>
void for_each_group(const std::vector<NodeId> &nodes, Key key, Visit visit) {
  std::vector<std::pair<decltype(key(NodeId())), NodeId>> keyed;
  keyed.reserve(nodes.size());
  for (const NodeId node : nodes) {
    keyed.emplace_back(key(node), node);
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<NodeId> group;
  for (std::size_t at = 0; at < keyed.size(); ++at) {
    group.push_back(keyed[at].second);
    if (at + 1 == keyed.size() || keyed[at + 1].first != keyed[at].first) {
      visit(std::as_const(group));
      group.clear();
    }
  }
}

} // namespace tare
