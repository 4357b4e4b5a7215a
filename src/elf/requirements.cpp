#include "elf/requirements.h"

#include "base/expected.h"

#include <llvm/Object/ELFObjectFile.h>

namespace tare::elf {

std::vector<std::string> dynamic_symbol_versions(const Image &image) {
  const auto file = or_malformed(llvm::object::ObjectFile::createELFObjectFile(
      llvm::MemoryBufferRef(as_text(image.file.bytes), image.path)));
  std::vector<std::string> versions{""};
  for (const llvm::object::VersionEntry &entry :
       or_malformed(llvm::cast<llvm::object::ELFObjectFileBase>(*file).readDynsymVersions())) {
    versions.push_back(entry.Name);
  }
  return versions;
}

std::map<std::uint32_t, std::uint32_t> gnu_properties(const Image &image) {
  std::map<std::uint32_t, std::uint32_t> properties;
  const SectionId section = image.section_named(".note.gnu.property");
  if (!section) {
    return properties;
  }
  constexpr std::uint64_t note_header = 16;
  Reader reader = image.reader_at({section, note_header});
  while (reader.remaining() >= 12) {
    const std::uint32_t type = reader.u32();
    const std::uint64_t size = llvm::alignTo(reader.u32(), image.word_size);
    const std::uint32_t value = size == 0 ? 1 : reader.u32();
    reader.skip(size == 0 ? 0 : size - 4);
    const bool says_nothing =
        image.cpu <= Cpu::I386 && ((type == llvm::ELF::GNU_PROPERTY_X86_ISA_1_NEEDED &&
                                    value == llvm::ELF::GNU_PROPERTY_X86_ISA_1_BASELINE) ||
                                   type == llvm::ELF::GNU_PROPERTY_X86_ISA_1_USED ||
                                   type == llvm::ELF::GNU_PROPERTY_X86_FEATURE_2_USED);
    if (value != 0 && !says_nothing) {
      properties[type] = value;
    }
  }
  return properties;
}

} // namespace tare::elf
