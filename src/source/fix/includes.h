// Finds the project's files that a unit reads.
#pragma once

#include "source/dialect.h"
#include "source/file_text.h"

namespace tare::fix {

/// A project's file that a unit reads.
struct Reading {
  std::string path;
  std::string folder;   ///< Where it was found, which for a link is not where it is.
  Index include = none; ///< The offset in the unit's source of the #include that leads to it.
};

/// Finds the headers of units by reading only directives, which it remembers for each file.
class IncludeScanner {
public:
  IncludeScanner();
  IncludeScanner(const IncludeScanner &) = delete;
  IncludeScanner &operator=(const IncludeScanner &) = delete;
  ~IncludeScanner();

  /// The source comes first. Safe to call from several threads.
  std::vector<Reading> scan(const Dialect &dialect, const std::string &source);

private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

} // namespace tare::fix
