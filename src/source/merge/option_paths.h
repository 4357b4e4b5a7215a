// Makes the paths in a recorded option absolute, for the merged file's command.
#pragma once

#include "base/files.h"
#include "base/words.h"

namespace tare::merge {

/// A word whose end names a file or folder, with that made absolute.
std::string anchored(const std::string &word, const std::string &directory);

} // namespace tare::merge
