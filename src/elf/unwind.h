// Unwind tables: .eh_frame with its index, and Arm's .ARM.exidx.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

/// Adds an entry to the image for each function that can be unwound. Needs the relocations.
/// Damage ends the reading of that table with a warning.
void read_unwind(ElfFile &elf);

/// A pointer in an exception table to a type that is caught.
struct CaughtType {
  Place site;
  Field field;
  Target type;
};

/// The types that a linked file's exception table names. Throws Malformed.
std::vector<CaughtType> caught_types(const Image &image, Place start, std::uint64_t size);

} // namespace tare::elf
