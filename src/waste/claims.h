// Counts each byte once, where several findings claim it.
#pragma once

#include "waste/finding.h"

namespace tare {

/// One claim for each share of a node, sorted by both. No node can save more than it costs.
std::vector<Finding::Claim> merge_claims(const Program &program,
                                         std::vector<Finding::Claim> claims);

} // namespace tare
