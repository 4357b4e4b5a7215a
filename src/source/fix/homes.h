// Finds the sources that could hold the one definition of a header's object.
#pragma once

#include "source/fix/generated.h"
#include "source/fix/plan.h"

namespace tare::fix {

class Homes {
public:
  Homes(Project &project, Generators &generators) : project_(project), generators_(generators) {}

  /// Those that include its header, and that each product with a use of it links. The best is
  /// first.
  const std::vector<Home> &of(const Object &object);
  /// The objects whose definitions would mean something else in their homes.
  std::set<Key> changed_by_moving(const Plan &plan);

private:
  std::vector<Home> find(const Object &object, const std::vector<const Product *> &products);

  Project &project_;
  Generators &generators_;
  std::map<std::pair<const FileText *, std::vector<const Product *>>, std::vector<Home>> known_;
  std::map<std::pair<Key, Spot>, bool> changes_;
};

/// Whether bytes of a file depend on a conditional, other than its include guard.
bool is_conditional(const FileText &file, Index offset);

} // namespace tare::fix
