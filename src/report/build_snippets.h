// Formats compile and link flags as lines to paste into a Makefile, CMakeLists.txt or meson.build.
#pragma once

#include "base/words.h"
#include "report/document.h"

#include <map>

namespace tare {

struct Step;

/// The flags to add to a recorded build.
struct BuildFlags {
  const Step *link = nullptr;
  std::vector<const Step *> units;          ///< The compile steps whose objects `link` takes.
  Words compile_flags;                      ///< For every unit that is not assembly.
  std::map<const Step *, Words> unit_flags; ///< These follow `compile_flags`.
  Words link_flags;
  /// Paths relative to `link->directory`, spelled as they end words of `link_flags`.
  Words generated_files;
};

/// Returns the Make, CMake and Meson listings, in that order; none if there are no flags. Reads the
/// build directory for target names and the source directory.
std::vector<Listing> generate_build_snippets(const BuildFlags &flags);

} // namespace tare
