// What a change brings with it besides bytes.
#pragma once

#include "compare/fairness.h"

namespace tare {

struct SideEffect {
  std::string_view kind; ///< Its name in JSON.
  std::string summary;
  std::vector<std::string> names; ///< Mangled or not.
};

std::vector<SideEffect> find_side_effects(const Snapshot &before, const Snapshot &after,
                                          const Fairness &fairness);

} // namespace tare
