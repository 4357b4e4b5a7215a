// Keeps -D options that no source uses out of the merged file's build command.
#pragma once

#include "source/merge/flags.h"

namespace tare::merge {

/// `flags.compile` has the -D options of the unmerged sources that the command also compiles.
/// Removes those without which each such source is preprocessed to the same text.
void remove_unused_defines(const Job &job, Replay &replay, Flags &flags);

} // namespace tare::merge
