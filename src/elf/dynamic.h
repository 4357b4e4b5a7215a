// The dynamic segment: what the loader is told, and the tables that it locates.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

struct ProgramHeader {
  std::uint32_t type = 0;
  Segment segment;
};

/// Fills in the image's linkage. In a file without section headers, also adds a section for each
/// table that the program headers and dynamic tags locate.
void read_dynamic(ElfFile &elf, const std::vector<ProgramHeader> &headers);

/// Where the per-symbol chain of a GNU hash table starts, and the first symbol that it covers.
struct GnuHashChain {
  std::uint64_t offset = 0;
  std::uint32_t first_symbol = 0;
  std::uint32_t last_chain_start = 0;
};
GnuHashChain locate_gnu_hash_chain(const Image &image, Bytes table);

/// The width of the entries of a .hash table, which the s390x psABI alone makes 8.
unsigned hash_word_size(const Image &image);

} // namespace tare::elf
