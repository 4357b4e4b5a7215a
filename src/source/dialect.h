// How Clang must be set up to read a source as its own compiler did.
#pragma once

#include "build/replay.h"

namespace tare {

struct Dialect {
  std::string directory;
  Words arguments; ///< For Clang's driver, without the source.
  /// Headers under these belong to the system, and are neither copied nor edited.
  Words system_folders;
  /// The predefined macros of the unit's compiler, if that is GCC: each as it follows `#define`.
  std::map<std::string, std::string, std::less<>> gcc_macros;

  bool has_unsigned_char = false;

  [[nodiscard]] bool is_system(const std::string &canonical_path) const;
};

/// Asks the unit's compiler for its target, folders and macros. `root` is the project's folder.
/// Throws Error if it does not answer.
Dialect dialect_of(const Step &unit, const std::string &root, Replay &replay);

/// The folder that an option adds to the search for headers; empty for other options.
std::string header_folder(const Words &option);

/// Whether a macro tells which compiler is reading.
bool names_the_compiler(std::string_view macro);

} // namespace tare
