// Finds the linker scripts that a recorded link reads.
#pragma once

#include "build/recording.h"
#include "toolchain/script_patterns.h"

namespace tare {

/// Scans the scripts that `link` names with -T or as inputs, and those that they include.
ScriptPatterns read_user_scripts(const Step &link);

} // namespace tare
