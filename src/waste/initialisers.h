// Which objects each unit's start-up code constructs, and what share of that code each costs.
#pragma once

#include "graph/program.h"

namespace tare {

struct Construction {
  NodeId object;
  double share = 0; ///< The shares of one initialiser sum to 1.
};

/// The code that a compiler wrote to construct one unit's objects.
struct Initialiser {
  /// Its functions, and the helpers and destructor stubs that only they use.
  std::vector<NodeId> functions;
  std::vector<Construction> constructions;
};

std::vector<Initialiser> find_initialisers(const Program &program);

/// Whether this is a function that a compiler lists to run at start-up.
bool is_initialiser_name(std::string_view name);

} // namespace tare
