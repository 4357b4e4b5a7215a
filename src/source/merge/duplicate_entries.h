// Resolves the sources that a compilation database lists more than once.
#pragma once

#include "build/recording.h"

namespace tare::merge {

/// Keeps one of the entries for a source that mean the same, and all that define different symbols.
/// Throws Error, which names `database_path` and the differences, for any others. If `prefers_pic`,
/// the entry with position-independent code is the one that is kept.
void remove_duplicate_entries(std::vector<Step> &units, const std::string &database_path,
                              bool prefers_pic);

} // namespace tare::merge
