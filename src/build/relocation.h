// Maps a recording to the location that its project was moved or copied to.
#pragma once

#include "build/recording.h"

#include <optional>

namespace tare {

/// Replaces each whole path in `text` that starts with the old directory of a move.
std::string relocate_paths(std::string_view text, const std::vector<DirectoryMove> &moves);

/// The old directory of a path in `text` that is not in a new one; empty if there is none.
std::string find_old_directory(std::string_view text, const std::vector<DirectoryMove> &moves);

/// The recording for a workspace that is now in `new_root`. The directories above the root move
/// too, as far up as the project's files are found at the corresponding path.
Recording relocate_recording(Recording recording, const std::string &new_root);

/// For a file at `path` with the contents that `step` wrote elsewhere: the recording of the copy of
/// the project that holds `path`. Nothing if the file was copied without the sources.
std::optional<Recording> relocate_to_copy(const Recording &recording, const Step &step,
                                          const std::string &path);

} // namespace tare
