// Reading a command's files as builds: binaries, or snapshots of them.
#pragma once

#include "cli/io.h"
#include "compare/snapshot.h"

namespace tare {

/// One snapshot for each file. Prints their warnings.
std::vector<Snapshot> load_builds(const SharedOptions &shared, const std::vector<View> &views,
                                  bool sizes_only);

} // namespace tare
