// Objects with internal linkage that stand once per unit: the `const` in a header.
#pragma once

#include "waste/finding.h"
#include "waste/sameness.h"

namespace tare {

/// Leaves out `constructed` objects, which are static-init findings. That list is sorted.
Findings find_duplicate_data(const Program &program, const Sameness &sameness,
                             const std::vector<NodeId> &constructed);

} // namespace tare
