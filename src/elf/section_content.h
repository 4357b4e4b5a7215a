// Tells what a section is for, from its type, flags and name.
#pragma once

#include "model/image.h"

namespace tare::elf {

/// Fills in the content, role and flags of a section whose name is already set.
void describe_section(Section &section, std::uint32_t type, std::uint64_t flags,
                      std::uint16_t machine);

bool is_kernel_module(const Image &image);
/// The kernel finds a module's tables by the names of their sections, with no reference to them.
void retain_module_tables(Image &image);

} // namespace tare::elf
