// Patterns for files, as users give them to an option.
#pragma once

#include "base/words.h"

namespace tare {

/// A pattern matches a whole path, or its end from any folder on, or a folder above it. A `*` may
/// stand for slashes too.
class Globs {
public:
  Globs(std::string option, Words patterns, std::string root);

  [[nodiscard]] bool match(const std::string &path) const;
  /// Throws Error if a pattern matches none of the paths, since it is then mistyped.
  void require_matches(const Words &paths, std::string_view noun) const;

private:
  [[nodiscard]] bool matches(const std::string &pattern, const std::string &path) const;

  std::string option_;
  Words patterns_;
  std::string root_;
};

} // namespace tare
