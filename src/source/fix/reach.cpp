#include "source/fix/reach.h"

#include "base/sorted.h"

namespace tare::fix {

Reach::Reach(std::vector<Edge> edges, bool backwards) : edges_(std::move(edges)) {
  if (backwards) {
    for (Edge &edge : edges_) {
      std::swap(edge.first, edge.second);
    }
  }
  sort_unique(edges_);
}

std::map<Key, Key> Reach::from(const std::vector<Key> &starts,
                               const std::map<Key, Key> *within) const {
  std::map<Key, Key> reached;
  std::vector<Key> order = starts;
  for (const Key start : starts) {
    reached.emplace(start, start);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    const Key origin = reached[order[next]];
    for (const auto &[near, far] :
         std::ranges::equal_range(edges_, order[next], {}, &Edge::first)) {
      if ((within == nullptr || within->contains(far)) && reached.emplace(far, origin).second) {
        order.push_back(far);
      }
    }
  }
  return reached;
}

Reach references_in(const Facts &facts) {
  std::vector<Edge> references;
  for (const auto &[key, object] : facts.objects) {
    for (const Key other : object.dependencies) {
      references.emplace_back(key, other);
    }
  }
  return Reach(std::move(references));
}

} // namespace tare::fix
