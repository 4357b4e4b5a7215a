// MiniDebugInfo: a stripped file may hold the names of its functions, as an xz-compressed ELF file.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

/// The file in .gnu_debugdata, if there is one. Damage gives a warning.
std::optional<ElfFile> open_mini_debug_info(const Image &image, std::vector<std::string> &warnings);

} // namespace tare::elf
