// The first cut of an image into blocks, from what its tables state.
#pragma once

#include "model/blocks.h"

namespace tare {

/// Blocks from symbols, unwind entries and fixed-size slots. Each stretch of data between them is
/// one Unknown block, which the references to it cut up later.
Blocks outline_blocks(const Image &image);

} // namespace tare
