#include "elf/descriptors.h"

namespace tare::elf {

Descriptors::Descriptors(const ElfFile &elf) : image_(elf.image) {
  using Elf = llvm::object::ELF64BE;
  if (image_.machine != abi::EM_PPC64 || image_.word_size != 8 || !image_.big_endian) {
    return;
  }
  section_ = image_.section_named(".opd");
  const SectionId table = image_.linked() ? SectionId() : image_.section_named(".rela.opd");
  if (!table) {
    return;
  }
  const Records<Elf::Rela> relocations(image_.sections[table].bytes);
  const Records<Elf::Sym> symbols(image_.sections[elf.linked_section(table)].bytes);
  for (std::size_t index = 0; index < relocations.size(); ++index) {
    const Elf::Rela relocation = relocations[index];
    if (const std::uint32_t target = relocation.getSymbol(false);
        relocation.getType(false) == abi::R_PPC64_ADDR64 && target < symbols.size() &&
        image_.sections.holds(SectionId(symbols[target].st_shndx))) {
      relocated_[relocation.r_offset] = {SectionId(symbols[target].st_shndx),
                                         symbols[target].st_value +
                                             static_cast<std::uint64_t>(relocation.r_addend)};
    }
  }
}

SectionValue Descriptors::code_of(SectionValue symbol) const {
  if (!section_ || symbol.section != section_) {
    return symbol;
  }
  if (!image_.linked()) {
    const auto found = relocated_.find(symbol.value);
    return found == relocated_.end() ? symbol : found->second;
  }
  const Bytes word = image_.bytes_at(image_.place_at(symbol.value), 8);
  const std::uint64_t address = word.size() == 8 ? Reader(word, true).u64() : 0;
  const Place code = image_.place_at(address);
  return code ? SectionValue{code.section(), address} : symbol;
}

} // namespace tare::elf
