// Symbol tables and section groups.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

/// Adds the file's symbols and groups to its image. `debug_file`, if not null, supplies the
/// symbol table that stripping removed.
void read_symbols(ElfFile &elf, const ElfFile *debug_file);

/// The symbols of the table in a section; none if it is no symbol table.
IdRange<SymbolId> symbols_in(const Image &image, SectionId table);

} // namespace tare::elf
