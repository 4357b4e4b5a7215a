// Chooses the read-only sections to place after the code, so that less padding surrounds the code.
//
// With the code last in the file, the padding is whatever rounds all data up to a page. With the
// code in the middle, the data before it can be chosen to end just below a page boundary, and the
// padding is about what rounds the code up. Either can be the smaller.
#pragma once

#include "base/words.h"
#include "model/image.h"

#include <optional>

namespace tare {

/// `image` was linked with a generated script. Returns nothing if no choice has less padding.
std::optional<Words> choose_sections_after_code(const Image &image);

} // namespace tare
