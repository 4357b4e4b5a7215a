// The files whose modification times a build tool compares with the target's.
#pragma once

#include "build/journal_file.h"
#include "build/target.h"

namespace tare {

/// The recording's root, or its parent if the root is a build directory with sources beside it.
std::string find_project_directory(const Recording &recording);

/// With their present modification times. `steps` are those that the target is built from.
std::vector<Prerequisite> list_prerequisites(const RecordedTarget &target,
                                             const std::vector<const Step *> &steps);

} // namespace tare
