// Follows the edges among the facts: calls, flows and references.
#pragma once

#include "source/fix/facts.h"

namespace tare::fix {

class Reach {
public:
  explicit Reach(std::vector<Edge> edges, bool backwards = false);
  /// Each node that is reached, with the start that it is reached from. A node is passed only if
  /// `within` is null or holds it.
  [[nodiscard]] std::map<Key, Key> from(const std::vector<Key> &starts,
                                        const std::map<Key, Key> *within = nullptr) const;

private:
  std::vector<Edge> edges_;
};

/// From each header object to those that it refers to.
Reach references_in(const Facts &facts);

} // namespace tare::fix
