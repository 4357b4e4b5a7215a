// Runs the detectors, ranks what they find, and totals it with each byte counted once.
#pragma once

#include "graph/loading.h"
#include "waste/finding.h"

namespace tare {

struct KindTotal {
  WasteKind kind = WasteKind::Layout;
  std::size_t findings = 0;
  Sizes saved;
};

/// Points into the programs, which must outlive it.
struct Waste {
  Sizes saved;
  std::vector<KindTotal> kinds;  ///< Those with findings, largest first. They may overlap.
  std::vector<Finding> findings; ///< Largest first.
  std::vector<std::string> notes;
  bool several_programs = false;
};

/// An empty `kinds` means all of them.
Waste find_waste(const Programs &programs, const std::vector<WasteKind> &kinds, Workers workers);

/// For one linked file whose objects are at hand, which tell exactly what is dead.
Waste find_waste(const Programs &linked, const Programs &objects,
                 const std::vector<WasteKind> &kinds, Workers workers);

} // namespace tare
