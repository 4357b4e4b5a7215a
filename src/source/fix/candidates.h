// Finds the header objects that a target pays for more than once, reading as few units as will do.
#pragma once

#include "source/fix/proof.h"

namespace tare::fix {

struct Candidates {
  Proof proof;
  std::map<Key, Cost> costs;
};

/// Parses a few units, then all that include a costly header, and the rest only if a proof needs
/// them. `unchanged` is the target with its symbols.
Candidates find_candidates(Project &project, const std::string &unchanged,
                           const Globs &private_headers);

} // namespace tare::fix
