// On big-endian PowerPC64, a function's symbol has the size of its code but names a descriptor in
// .opd, whose first word points to that code.
#pragma once

#include "elf/elf_file.h"

#include <unordered_map>

namespace tare::elf {

/// As in a symbol table: the value is an address in a linked file, and an offset in an object.
struct SectionValue {
  SectionId section;
  std::uint64_t value = 0;
};

class Descriptors {
public:
  /// Throws Malformed.
  explicit Descriptors(const ElfFile &elf);

  /// Where a function's code is, given where its symbol is.
  [[nodiscard]] SectionValue code_of(SectionValue symbol) const;

private:
  const Image &image_;
  SectionId section_;
  std::unordered_map<std::uint64_t, SectionValue> relocated_; ///< An object's, by offset.
};

} // namespace tare::elf
