// Explains symbols: who defines them, what keeps them, and what they keep.
#pragma once

#include "graph/loading.h"

namespace tare {

struct SymbolDefinition {
  std::string file;
  Binding binding = Binding::Local;
  Visibility visibility = Visibility::Default;
  std::uint64_t size = 0;
  std::string_view unit;
  SourceLocation source;
  std::string_view fate; ///< Why the link does not use this one; empty if it does.
};

/// Names are mangled, or in square brackets.
struct Explanation {
  std::string name;
  std::string input;
  std::vector<SymbolDefinition> definitions;
  bool live = false;
  std::string root; ///< Why the first of the chain is kept.
  std::vector<std::string> chain;
  std::vector<std::string> users;
  std::size_t user_count = 0;
  Sizes retained;
  std::vector<std::pair<std::string, Sizes>> largest_retained;
};

struct Explanations {
  std::vector<Explanation> matches; ///< Those that retain the most come first.
  std::size_t match_count = 0;
  std::vector<std::string> suggestions;
  std::vector<std::string> notes;
};

/// Explains the symbols that `pattern` means, or all if it is empty. Each list has at most
/// `limit` entries, unless that is 0.
Explanations explain(const Programs &programs, const std::string &pattern, std::size_t limit,
                     Workers workers);

} // namespace tare
