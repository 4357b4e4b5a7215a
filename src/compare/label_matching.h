// Gives the same label to what is the same thing in several builds.
#pragma once

#include "compare/snapshot.h"

namespace tare {

struct MatchedLabels {
  /// Spelled as in the last build that has them. They may point into the builds.
  Interner<LabelId> texts;
  std::vector<std::vector<LabelId>> of_leaf; ///< For each build.
};

/// Sees through clone and LTO suffixes, internal linkage, addresses and build folders.
/// Throws Error if a build lacks the view.
MatchedLabels match_labels(std::span<const Snapshot> builds, View view, Workers workers);

} // namespace tare
