// Lengauer and Tarjan's algorithm with path compression, without recursion. Vertices are numbered
// in depth-first order, and number 0 is a made-up vertex with an edge to every root.
#include "graph/dominators.h"

#include "base/sorted.h"

namespace tare {
namespace {

using Vertex = Id<struct DepthFirstNumber>;
constexpr Vertex top(0);

struct Search {
  Table<Vertex, NodeId> node{NodeId()};
  Table<Vertex, Vertex> parent{top};
  Table<NodeId, Vertex> number;
};

Search search_depth_first(const Graph &graph, std::span<const NodeId> roots) {
  Search search;
  search.number.resize(graph.program().size());
  std::vector<std::pair<Vertex, std::span<const NodeId>>> stack{{top, roots}};
  while (!stack.empty()) {
    auto &[vertex, rest] = stack.back();
    if (rest.empty()) {
      stack.pop_back();
      continue;
    }
    const NodeId next = rest.front();
    rest = rest.subspan(1);
    if (!search.number[next]) {
      search.parent.add(vertex);
      search.number[next] = search.node.add(next);
      stack.emplace_back(search.number[next], graph.successors(next));
    }
  }
  return search;
}

Table<Vertex, Vertex> immediate_dominators(const Graph &graph, std::span<const NodeId> roots,
                                           const Search &search) {
  const std::size_t count = search.node.size();
  const Adjacency<Vertex, Vertex> predecessors(count, [&](auto emit) {
    for (const Vertex from : search.node.ids()) {
      for (const NodeId to : from == top ? roots : graph.successors(search.node[from])) {
        emit(search.number[to], from);
      }
    }
  });
  Table<Vertex, Vertex> semi(count);
  for (const Vertex vertex : semi.ids()) {
    semi[vertex] = vertex;
  }
  Table<Vertex, Vertex> best = semi;
  Table<Vertex, Vertex> ancestor(count);
  std::vector<Vertex> path;
  const auto lowest_on_path = [&](Vertex vertex) {
    for (Vertex at = vertex; ancestor[at] && ancestor[ancestor[at]]; at = ancestor[at]) {
      path.push_back(at);
    }
    for (; !path.empty(); path.pop_back()) {
      const Vertex at = path.back();
      best[at] = semi[best[ancestor[at]]] < semi[best[at]] ? best[ancestor[at]] : best[at];
      ancestor[at] = ancestor[ancestor[at]];
    }
    return best[vertex];
  };
  Table<Vertex, Vertex> dominator(count, top);
  // The vertices that wait for each semidominator, as linked lists.
  Table<Vertex, Vertex> first_waiting(count);
  Table<Vertex, Vertex> next_waiting(count);
  for (Vertex vertex(count - 1); vertex != top; vertex = vertex.previous()) {
    for (const Vertex from : predecessors[vertex]) {
      semi[vertex] = std::min(semi[vertex], semi[lowest_on_path(from)]);
    }
    next_waiting[vertex] = std::exchange(first_waiting[semi[vertex]], vertex);
    const Vertex parent = ancestor[vertex] = search.parent[vertex];
    for (Vertex waiting = std::exchange(first_waiting[parent], Vertex()); waiting;
         waiting = next_waiting[waiting]) {
      const Vertex lowest = lowest_on_path(waiting);
      dominator[waiting] = semi[lowest] < semi[waiting] ? lowest : parent;
    }
  }
  for (const Vertex vertex : semi.ids()) {
    dominator[vertex] =
        dominator[vertex] == semi[vertex] ? dominator[vertex] : dominator[dominator[vertex]];
  }
  return dominator;
}

} // namespace

Dominators::Dominators(const Graph &graph, std::span<const NodeId> roots)
    : extent_(graph.program().size()) {
  const Search search = search_depth_first(graph, roots);
  const Table<Vertex, Vertex> dominator = immediate_dominators(graph, roots, search);
  // A dominator always has the lower number, so two passes lay the tree out.
  Table<Vertex, std::uint32_t> size(dominator.size(), 1);
  for (Vertex vertex(size.size() - 1); vertex != top; vertex = vertex.previous()) {
    size[dominator[vertex]] += size[vertex];
  }
  Table<Vertex, std::uint32_t> next_free(size.size());
  order_.resize(size.size() - 1);
  for (const Vertex vertex : IdRange<Vertex>{top.next(), size.next_id()}) {
    const std::uint32_t first =
        std::exchange(next_free[dominator[vertex]], next_free[dominator[vertex]] + size[vertex]);
    next_free[vertex] = first + 1;
    order_[first] = search.node[vertex];
    extent_[search.node[vertex]] = {first, size[vertex]};
  }
  cost_before_.emplace_back();
  for (const NodeId node : order_) {
    cost_before_.push_back(cost_before_.back() + graph.program().cost(node).total());
  }
}

Sizes Dominators::retained_size(std::vector<NodeId> nodes) const {
  sort_by(nodes, [&](NodeId node) { return extent_[node].first; });
  Sizes total;
  std::uint32_t covered = 0;
  for (const NodeId node : nodes) {
    if (extent_[node].first >= covered && extent_[node].size != 0) {
      total += retained_size(node);
      covered = extent_[node].first + extent_[node].size;
    }
  }
  return total;
}

} // namespace tare
