#include "elf/encoded_pointer.h"

#include "base/sorted.h"

#include <llvm/BinaryFormat/Dwarf.h>

namespace tare::elf {

using namespace llvm::dwarf;

std::uint64_t read_encoded(Reader &reader, std::uint8_t encoding, unsigned word_size) {
  switch (encoding & 0x0f) {
  case DW_EH_PE_absptr:
    return reader.number(word_size);
  case DW_EH_PE_uleb128:
    return reader.uleb();
  case DW_EH_PE_udata2:
    return reader.u16();
  case DW_EH_PE_udata4:
    return reader.u32();
  case DW_EH_PE_udata8:
  case DW_EH_PE_sdata8:
    return reader.u64();
  case DW_EH_PE_sleb128:
    return static_cast<std::uint64_t>(reader.sleb());
  case DW_EH_PE_sdata2:
    return static_cast<std::uint64_t>(reader.signed_number(2));
  case DW_EH_PE_sdata4:
    return static_cast<std::uint64_t>(reader.signed_number(4));
  default:
    throw Malformed("a pointer has an unknown encoding");
  }
}

Target read_pointer(const Image &image, SectionId section, Reader &reader, std::uint8_t encoding) {
  const Place site(section, reader.offset());
  std::uint64_t address = read_encoded(reader, encoding, image.word_size);
  if (!image.linked()) {
    const Relocation *relocation =
        find_sorted(image.relocations_in(section), site, &Relocation::site);
    return relocation != nullptr ? image.target_of(*relocation) : Target();
  }
  if (address == 0) {
    return {};
  }
  if ((encoding & 0x70) == DW_EH_PE_pcrel) {
    address += image.address_of(site);
  } else if ((encoding & 0x70) == DW_EH_PE_datarel) {
    address += image.sections[section].address;
  }
  return {image.place_at(image.word_size == 4 ? address & 0xffffffff : address), {}};
}

} // namespace tare::elf
