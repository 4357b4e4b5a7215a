// Checks that a moved or copied project no longer refers to its old location.
#pragma once

#include "build/target.h"

namespace tare {

/// Throws Error, as a refusal, if a build file names the old location, or if the target or a file
/// of `steps` is there, as through a symbolic link.
void refuse_old_location_references(const RecordedTarget &target,
                                    const std::vector<const Step *> &steps);

/// The same for the files in `paths`.
void refuse_old_location_files(const Recording &recording, const NameSet &paths);

/// Throws Error, as a refusal, if the compilation database at `path` lies in a copy of the project
/// that its `units` belong to.
void refuse_copied_database(const std::string &path, const std::vector<Step> &units);

/// Whether the target's loaded bytes name the old location, as `__FILE__` does.
bool embeds_old_location(const RecordedTarget &target);

} // namespace tare
