// The size of a variant of a target.
#pragma once

#include "build/replay.h"
#include "model/place.h"

namespace tare {

struct Image;

struct BuiltSize {
  Sizes sizes; ///< When stripped.
  std::uint64_t loaded_bytes = 0;
};

/// What the file holds of the program, without padding.
std::uint64_t loaded_bytes_of(const Image &image);
/// Of a file that `link` made.
BuiltSize size_of_built(const std::string &path, const Step &link, Replay &replay);

} // namespace tare
