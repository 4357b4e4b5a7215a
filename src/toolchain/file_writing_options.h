// Removes the options that make a compile or a link write other files than its output.
#pragma once

#include "toolchain/linker_options.h"

namespace tare {

/// True for -o too, since the linker's overrides the one that a replay gives to the driver.
bool is_file_writing_option(const LinkerOption &option);

/// Empties or shortens those of `options`, a result of split_link_flags, that make the driver or
/// one of its subtools write a dependency file, listing, dump, map or cache.
void erase_file_writing_options(std::vector<Words> &options, bool is_direct_link);

} // namespace tare
