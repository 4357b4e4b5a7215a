// Makes the sections cover every byte of the file and of the loaded image exactly once.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct NamedRange {
  std::string_view name;
  FileRange range;
};

/// Adds synthetic sections for `headers` and for every gap, and sets what each section counts.
void tile(ElfFile &elf, const std::vector<NamedRange> &headers);

} // namespace tare::elf
