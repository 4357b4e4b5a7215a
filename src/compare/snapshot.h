// All that a comparison needs to know of one build. A binary is reduced to this first, so a stored
// snapshot gives the same result as the binary did.
#pragma once

#include "compare/budget.h"
#include "compare/setup.h"
#include "profile/views.h"

namespace tare {

/// The innermost rows of a rollup.
struct Leaves {
  std::vector<View> views;
  Interner<LabelId> labels;
  std::vector<LabelId> paths; ///< For each leaf, a label for each view.
  std::vector<Sizes> sizes;
};

struct WasteEntry {
  std::string kind;
  std::string name; ///< Mangled.
  std::uint64_t count = 0;
  Sizes saved;
};

/// What a change can bring with it besides bytes. Lists of names are sorted.
struct Traits {
  std::vector<WasteEntry> waste;
  std::vector<std::string> constructed; ///< Objects that are constructed at start-up.
  std::uint64_t initialisers = 0;
  std::vector<std::string> exports;
  std::vector<std::string> unique_symbols;
  bool executable_stack = false;
};

struct Snapshot {
  std::string path; ///< Of the binary.
  Totals totals;
  Leaves leaves;
  Setup setup;
  Traits traits;
  /// File bytes by cause, for telling how much of a change a setting explains.
  std::map<std::string, std::uint64_t, std::less<>> figures;
  std::vector<std::string> warnings; ///< Not stored.
};

/// With `sizes_only`, the set-up and traits stay empty. `inputs` must be one file.
Snapshot take_snapshot(const Inputs &inputs, const std::vector<View> &views, bool sizes_only,
                       Workers workers);

std::vector<View> all_views();

} // namespace tare
