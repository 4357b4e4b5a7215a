// Detects a unit that has begun to call an inline function which a unit with other options defines.
//
// The linker keeps one copy of each inline function. If one unit is compiled with -mavx2 and keeps
// a copy, a unit that used to inline the function must not call that copy instead.
#pragma once

#include "transform/shrink/shrink_target.h"

namespace tare {

/// `flags` must have been built. Returns Definition differences, whose key is the function.
ManifestDifferences find_shared_inline_functions(const ShrinkTarget &target, const Variation &flags,
                                                 Replay &replay);

} // namespace tare
