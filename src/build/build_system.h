// What CMake's or Meson's build directory says about recorded steps.
#pragma once

#include "build/recording.h"

namespace tare {

struct ProjectDirectories {
  std::string source_directory; ///< Holds the top-level CMakeLists.txt or meson.build.
  std::string build_directory;  ///< Empty unless CMake or Meson configured the build.
};

struct BuildDirectory {
  std::string path; ///< Empty if there is none.
  std::string configuration_file;
  ProjectDirectories configured; ///< The paths as they were when it was configured.
};

/// The CMake or Meson build directory that is, or contains, `directory`.
BuildDirectory find_build_directory(const std::string &directory);

/// Goes by the file name.
bool is_makefile(const fs::path &path);
/// The makefiles and the like in the working directories of `steps`, and in their ancestors up to
/// `root`.
Words list_build_files(const std::vector<const Step *> &steps, const std::string &root);

/// Without CMake or Meson, the source directory is the working directory of `link`.
ProjectDirectories find_project_directories(const Step &link);

/// The name of the target that `link` builds, which OUTPUT_NAME can make differ from its file's.
std::string find_link_target_name(const Step &link, const ProjectDirectories &directories);

/// The name of the CMake or Meson target that compiles `unit`; empty for other build systems.
std::string get_unit_target_name(const Step &unit);

} // namespace tare
