// Builds the call graph of a linked file from its instructions.
#pragma once

#include "build/validate/manifest.h"
#include "model/image.h"

namespace tare {

/// `image` must have its symbols, relocations and unwind entries. A use of a strong export through
/// the PLT or GOT gets `interposable_prefix`, if it is a constant and `marks_constants` is set, or
/// a function and `marks_functions` is.
CallGraph build_call_graph(const Image &image, bool marks_constants, bool marks_functions);

} // namespace tare
