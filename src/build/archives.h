// The members of a build's archives, whether they hold machine code or LTO's.
#pragma once

#include "base/scratch.h"
#include "build/recording.h"

namespace tare {

/// The step that would have made the archive at `path`. A damaged one has no members.
Step archive_step(const std::string &path);

/// Copies a member out of the archive that a step made. Throws Error if it is no longer there.
std::string extract_member(const Step &archive, const StepInput &member, const Scratch &scratch);

/// The object that `unit` made, from its output path or else from an archive. Empty if neither
/// still has it.
SharedBytes find_recorded_object(const Recording &recording, const Step &unit);

} // namespace tare
