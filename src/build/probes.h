// Recognizes the compiles and links with which a build system probes the toolchain.
#pragma once

#include "build/recording.h"

namespace tare {

/// Call it once the build that ran `steps` has ended.
void remove_probes(std::vector<Step> &steps);

} // namespace tare
