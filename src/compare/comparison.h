// A whole comparison: the set-up first, then the change, then its side effects.
#pragma once

#include "compare/changes.h"
#include "compare/side_effects.h"

namespace tare {

struct CompareOptions {
  std::vector<View> views;
  RowChoice rows;
  std::vector<std::string_view> vary;
  bool sizes_only = false;
};

struct OddOneOut {
  std::size_t build = 0;
  std::string reason;
};

struct Comparison {
  std::vector<std::string> names; ///< Of the builds, as the user gave them.
  std::vector<Snapshot> builds;
  CompareOptions options;
  /// Each build after the first, against the first. Empty with `sizes_only`.
  std::vector<Fairness> fairness;
  Changes changes;
  std::vector<SideEffect> side_effects; ///< From the first build to the last.
  std::optional<OddOneOut> odd_one_out;

  [[nodiscard]] bool comparable() const {
    return std::ranges::all_of(fairness,
                               [](const Fairness &pair) { return pair.mismatches.empty(); });
  }
};

Comparison compare_builds(std::vector<std::string> names, std::vector<Snapshot> builds,
                          CompareOptions options, Workers workers);

} // namespace tare
