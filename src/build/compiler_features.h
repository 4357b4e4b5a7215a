// Finds out whether a recorded compiler accepts an option that older versions lack.
#pragma once

#include "build/recording.h"

namespace tare {

/// Whether the compiler of `unit` accepts -ffile-prefix-map, which GCC has since version 8. Each
/// compiler is run once.
bool supports_file_prefix_map(const Step &unit);

} // namespace tare
