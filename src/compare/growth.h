// The limit on growth from one build to another, and what is to blame.
#pragma once

#include "base/units.h"
#include "compare/comparison.h"

namespace tare {

/// One line for each of the file and memory sizes that grew by more than `limit`, naming what grew.
std::vector<std::string> growth_failures(const Comparison &comparison, Amount limit);
/// "; the most growth is in …", or nothing if no row grew.
std::string what_grew(const Comparison &comparison, std::size_t build,
                      std::uint64_t Sizes::*measure);

} // namespace tare
