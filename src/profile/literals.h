// Cuts the data that has no name into literals, at the places that are referred to.
#pragma once

#include "model/blocks.h"

namespace tare {

/// Returns the final blocks. Adds the entries of relative jump tables to `references`.
Blocks cut_literals(const Image &image, const Blocks &outline, const BlockIndex &index,
                    std::vector<Reference> &references);

} // namespace tare
