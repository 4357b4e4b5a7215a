// Relocation tables: REL, RELA, and the packed RELR, CREL and Android forms.
#pragma once

#include "base/workers.h"
#include "elf/elf_file.h"

namespace tare::elf {

/// Adds the loader's tables and those for allocated sections to the image. Tables for debug
/// sections are listed without their entries, except in objects when `for_debug_data` is set.
void read_relocations(ElfFile &elf, bool for_debug_data, Workers workers);

/// The offset in the target section that one entry of a static table applies to.
std::uint64_t site_offset(const Image &image, const RelocationTable &table, std::uint64_t entry);

/// A copy of an object's section with its relocations applied, against the made-up addresses.
SharedBytes relocated(const Image &image, SectionId section, Bytes contents);

} // namespace tare::elf
