// Finds what each block refers to, from relocations, instructions and pointers.
#pragma once

#include "base/workers.h"
#include "model/blocks.h"

namespace tare {

/// References are most of a profile's memory, so only those that a command uses are kept.
enum class Reach : std::uint8_t {
  Literals, ///< Enough to tell who pays for unnamed data.
  Data,     ///< All but calls.
  All,
};

/// Sorted by site. `to` is not set yet, since the blocks are still to be cut.
std::vector<Reference> find_references(const Image &image, const Blocks &outline,
                                       const BlockIndex &index, Reach reach, Workers workers);

} // namespace tare
