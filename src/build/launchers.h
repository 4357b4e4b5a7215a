// Finds the programs behind the shells and launchers of a build system's command line.
#pragma once

#include "base/process.h"

namespace tare {

/// The commands that `command` runs through `sh -c`, `env`, `cmake -E` and compiler caches, each
/// with its own directory and environment. None has empty `words`.
std::vector<Command> resolve_launchers(Command command);

} // namespace tare
