// Reads DWARF 2 to 5 into the model, a unit per task.
#pragma once

#include "base/workers.h"
#include "model/debug_info.h"
#include "model/image.h"

namespace tare::dwarf {

struct DebugRead {
  DebugInfo info;
  std::vector<std::string> warnings;
};

/// Reads the DWARF in `holder`, which is `image` or its debug file. Damage gives a warning, and
/// costs only the units that it touches. Split units are looked for in `packages` first.
DebugRead read_debug_info(const Image &image, const Image &holder,
                          std::vector<std::string> packages, DebugNeeds needs, Workers workers);

} // namespace tare::dwarf
