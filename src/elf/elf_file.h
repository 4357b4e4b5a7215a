// An ELF file's headers, widened to one class and byte order.
#pragma once

#include "model/image.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Object/ELFTypes.h>

namespace tare::elf {

namespace abi = llvm::ELF;

/// Calls `job` with a value of LLVM's type for the image's class and byte order.
template <class Job> auto with_elf_type(const Image &image, Job job) {
  if (image.word_size == 8) {
    return image.big_endian ? job(llvm::object::ELF64BE()) : job(llvm::object::ELF64LE());
  }
  return image.big_endian ? job(llvm::object::ELF32BE()) : job(llvm::object::ELF32LE());
}

/// A table of records, read by copy because archive members are only aligned to two bytes.
template <class Record> class Records {
public:
  explicit Records(Bytes bytes) : bytes_(bytes) {}
  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(Record); }
  Record operator[](std::size_t index) const {
    Record record;
    std::memcpy(static_cast<void *>(&record), &bytes_[index * sizeof(Record)], sizeof(Record));
    return record;
  }

private:
  Bytes bytes_;
};

/// The fields of a section header that only the ELF readers need.
struct SectionHeader {
  std::uint32_t type = abi::SHT_NULL;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

struct ElfFile {
  /// Starts with sections and segments. The other readers add their tables.
  Image image;
  Table<SectionId, SectionHeader> headers; ///< One for each of the image's sections.
  std::vector<std::string> warnings;
  bool has_only_some_symbols = false; ///< As MiniDebugInfo does, which leaves out variables.

  SectionId add_section(const Section &section, SectionHeader header = {}) {
    headers.add(header);
    return image.sections.add(section);
  }
  [[nodiscard]] SectionId section_of_type(std::uint32_t type) const;
  /// The section that a header's `sh_link` names. Throws Malformed if there is none.
  [[nodiscard]] SectionId linked_section(SectionId id) const;
};

/// Whether both are linked or both are objects, for one CPU, class and byte order.
bool same_kind(const Image &image, const Image &other);
/// The section of `other` that has the same name and address, if any.
SectionId twin_of(const Section &section, const Image &other);

/// Reads the headers, and makes the sections tile the file and the loaded image.
/// Throws Malformed.
ElfFile open_elf(SharedBytes file);

} // namespace tare::elf
