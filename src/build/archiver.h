// Chooses the archiver for the objects of a toolchain.
#pragma once

#include "build/replay.h"

namespace tare {

/// A command that creates an indexed archive for the objects of `units`. The archive's path and its
/// members follow it.
Words get_archiver_command(const std::vector<const Step *> &units, Replay &replay);

} // namespace tare
