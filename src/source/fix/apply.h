// Turns the changes of a plan into edits of the user's sources.
#pragma once

#include "build/journal.h"
#include "build/recording.h"
#include "source/fix/rewrite.h"

namespace tare::fix {

/// Why `file` must not be edited: it has changed since it was read, is read-only, or has a hard
/// link outside the project. Empty if it may be.
std::string_view find_edit_obstacle(const FileText &file, const Recording &recording);
/// Throws Error, as a refusal, if there is such an obstacle.
void require_editable(const FileText &file, const Recording &recording);

/// Requires each file to be editable.
std::vector<FileChange> prepare_edits(const Changes &changes, const Recording &recording);

} // namespace tare::fix
