// Turns the files that a user names into programs.
#pragma once

#include "graph/program.h"

namespace tare {

/// How objects and archives are to be linked, and who uses a library.
struct LinkOptions {
  std::vector<std::string> keep; ///< Symbols that must stay, as with the linker's -u and -e.
  bool export_dynamic = false;
  bool whole_archive = false;
  std::vector<std::string> users; ///< Programs and plugins that are only read for their imports.

  // Only a recording tells these.
  const Image *target = nullptr; ///< What the link made, which shows its exports.
  std::vector<std::string> whole_archives;
  bool collects_sections = false;
};

struct Programs {
  /// One for each linked file, then one for the objects and archives of each CPU.
  std::vector<Program> programs;
  /// Files that are in no program: archive members that are not needed, and modules outside.
  std::vector<Image> left_out;
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;
};

/// Beside a program's objects, shared libraries are taken as inputs of its link.
Programs load_programs(const Inputs &inputs, const LinkOptions &options, Workers workers,
                       DebugNeeds more = {});

} // namespace tare
