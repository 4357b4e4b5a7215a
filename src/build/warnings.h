// Tells which warnings a variant of a build has that the original lacks.
#pragma once

#include "base/words.h"

namespace tare {

/// Adds the option of each warning in a compiler's output, which is empty for one that has none.
void count_warnings(const std::string &output, std::multiset<std::string> &kinds);
/// The kinds that there are more of.
Words added_warnings(const std::multiset<std::string> &before,
                     const std::multiset<std::string> &after);

} // namespace tare
