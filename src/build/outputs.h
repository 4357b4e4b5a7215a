// Checks that an output file would not overwrite other work.
#pragma once

#include "build/recording.h"

namespace tare {

/// Tells by a file's contents whether an earlier run could have written it.
using Recogniser = llvm::function_ref<bool(std::string_view)>;
bool is_elf_product(std::string_view contents);

/// Throws Error if the path cannot be written, or is the target or a file that the build uses. A
/// recording knows no makefile, so with `is_earlier` it throws for all that fails that.
void check_product(const std::string &path, const Recording &recording, const std::string &target,
                   Recogniser is_earlier = nullptr);

} // namespace tare
