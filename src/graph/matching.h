// Finds the symbol names that a typed pattern means.
#pragma once

#include "base/workers.h"

#include <span>
#include <string>
#include <string_view>

namespace tare {

struct NameMatches {
  std::vector<std::string_view> names;
  std::vector<std::string> suggestions; ///< Near names, demangled, if there was no match.
};

/// Tries `pattern` on the mangled and demangled `names`, and stops at the first reading that
/// matches: a whole name, a name without its parameters or scope, a glob, a regular expression,
/// a piece of text.
NameMatches match_names(const std::string &pattern, std::span<const std::string_view> names,
                        Workers workers);

} // namespace tare
