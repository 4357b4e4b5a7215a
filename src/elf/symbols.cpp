#include "elf/symbols.h"

#include "elf/descriptors.h"
#include "elf/dynamic.h"
#include "elf/name_table.h"

#include <llvm/Support/MathExtras.h>

namespace tare::elf {
namespace {

/// Arm, AArch64 and RISC-V mark code and data with `$a`, `$t`, `$x` and `$d`. A dot and any text
/// may follow, and on RISC-V the name of the instruction set.
std::optional<SymbolType> marker_named(std::string_view name, Cpu cpu) {
  if ((cpu != Cpu::Arm && cpu != Cpu::AArch64 && cpu != Cpu::RiscV) || name.size() < 2 ||
      name[0] != '$' || (name.size() > 2 && name[2] != '.' && !name.starts_with("$xrv"))) {
    return std::nullopt;
  }
  return name[1] == 'd'   ? SymbolType::DataMarker
         : name[1] == 't' ? SymbolType::ThumbMarker
                          : SymbolType::CodeMarker;
}

SymbolType type_of(unsigned type, std::string_view name, Cpu cpu) {
  switch (type) {
  case abi::STT_FUNC:
  case abi::STT_GNU_IFUNC:
    return SymbolType::Function;
  case abi::STT_OBJECT:
  case abi::STT_COMMON:
  case abi::STT_TLS:
    // GNU as gives the markers in thread-local sections that type.
    return marker_named(name, cpu).value_or(SymbolType::Object);
  case abi::STT_SECTION:
    return SymbolType::Section;
  case abi::STT_FILE:
    return SymbolType::File;
  default:
    return marker_named(name, cpu).value_or(SymbolType::Label);
  }
}

bool is_common(std::uint32_t section, std::uint16_t machine) {
  constexpr std::uint32_t large_common = 0xff02;
  return section == abi::SHN_COMMON || (machine == abi::EM_X86_64 && section == large_common) ||
         (machine == abi::EM_MIPS && section == abi::SHN_MIPS_SCOMMON);
}

Binding binding_of(unsigned binding) {
  switch (binding) {
  case abi::STB_LOCAL:
    return Binding::Local;
  case abi::STB_WEAK:
    return Binding::Weak;
  case abi::STB_GNU_UNIQUE:
    return Binding::Unique;
  default:
    return Binding::Global;
  }
}

/// For each section of `source`, the section of `image` that its symbols belong to.
Table<SectionId, SectionId> match_sections(const Image &source, const Image &image) {
  Table<SectionId, SectionId> match(source.sections.size());
  for (const SectionId id : source.sections.ids()) {
    const Section &section = source.sections[id];
    if (&source == &image) {
      match[id] = id;
    } else if (section.allocated && !section.synthetic) {
      const Place place = image.place_at(section.address);
      const SectionId twin = twin_of(section, image);
      match[id] = twin || !place ? twin : place.section();
    }
  }
  return match;
}

/// Tentative definitions have no section until they are linked.
Place place_common(ElfFile &elf, SectionId &commons, std::uint64_t size) {
  if (!commons) {
    Section section;
    section.name = "[common]";
    section.content = Content::Zeroed;
    section.synthetic = section.allocated = section.writable = true;
    commons = elf.add_section(section);
  }
  Section &section = elf.image.sections[commons];
  if (size > Place::max_offset - section.size) {
    throw Malformed("its common symbols are larger than the limit of 1 TiB");
  }
  section.size += size;
  section.counted.memory = section.size;
  return {commons, section.size - size};
}

Bytes extended_indexes(const ElfFile &source, SectionId table) {
  const SectionId id = source.section_of_type(abi::SHT_SYMTAB_SHNDX);
  return id && source.headers[id].link == table.value ? source.image.sections[id].bytes : Bytes();
}

/// Sets where a defined symbol is, given its section and value.
void place_symbol(Symbol &symbol, const Image &image, SectionId id, std::uint64_t value,
                  bool thread_local_storage) {
  // The lowest bit selects Thumb, MIPS16 or microMIPS instructions.
  if ((image.cpu == Cpu::Arm || image.machine == abi::EM_MIPS) &&
      symbol.type == SymbolType::Function) {
    symbol.thumb = image.cpu == Cpu::Arm && (value & 1) != 0;
    value &= ~std::uint64_t{1};
  }
  if (image.linked() && !image.has_section_headers) {
    const Place place = thread_local_storage ? Place() : image.place_at(value);
    id = place ? place.section() : SectionId();
  }
  if (!id) {
    return;
  }
  const Section &section = image.sections[id];
  if (image.linked()) {
    value += (thread_local_storage ? image.thread_local_base : 0) - section.address;
  }
  if (value <= section.size) {
    symbol.place = {id, value};
    symbol.size = std::min(symbol.size, section.size - value);
  }
  if (symbol.type == SymbolType::Section) {
    symbol.name = section.name;
  }
}

void note_base_address(Linkage &linkage, std::string_view name, std::uint64_t value) {
  if (name == "__global_pointer$") {
    linkage.global_pointer = value;
  } else if (name == "_GLOBAL_OFFSET_TABLE_") {
    linkage.slots_base = value;
  }
}

template <class Elf>
IdRange<SymbolId> read_table(ElfFile &elf, const ElfFile &source, SectionId table) {
  Image &image = elf.image;
  const Records<typename Elf::Sym> entries(source.image.sections[table].bytes);
  NameTable names(source.image.sections[source.linked_section(table)].bytes, source.image);
  const Descriptors descriptors(elf);
  const Bytes extended = extended_indexes(source, table);
  const auto sections = match_sections(source.image, image);
  const bool dynamic = source.headers[table].type == abi::SHT_DYNSYM;
  const SymbolId first = image.symbols.next_id();
  SymbolId file;
  SectionId commons;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const auto entry = entries[index];
    Symbol symbol;
    symbol.name = names.at(entry.st_name);
    symbol.size = entry.st_size;
    symbol.type = type_of(entry.getType(), symbol.name, image.cpu);
    symbol.binding = binding_of(entry.getBinding());
    symbol.visibility = static_cast<Visibility>(entry.getVisibility());
    symbol.dynamic = dynamic;
    symbol.undefined = entry.isUndefined() && index != 0;
    if (symbol.type == SymbolType::File) {
      file = symbol.name.empty() ? SymbolId() : image.symbols.next_id();
    } else if (symbol.binding == Binding::Local && symbol.visibility == Visibility::Default) {
      // A hidden symbol that the linker made local may stand under any file.
      symbol.file = file;
    }
    std::uint32_t section = entry.st_shndx;
    const bool in_section =
        section == abi::SHN_XINDEX || !(entry.isReserved() || entry.isUndefined());
    if (section == abi::SHN_XINDEX) {
      section = Reader(extended, image.big_endian, 4 * index).u32();
    }
    if (in_section) {
      SectionValue where{sections.holds(SectionId(section)) ? sections[SectionId(section)]
                                                            : SectionId(),
                         entry.st_value};
      where = symbol.type == SymbolType::Function ? descriptors.code_of(where) : where;
      place_symbol(symbol, image, where.section, where.value, entry.getType() == abi::STT_TLS);
    } else if (is_common(section, image.machine) && !image.linked()) {
      symbol.common = true;
      symbol.place = place_common(elf, commons, symbol.size);
    }
    if (symbol.name.starts_with('_') && image.linked() && !symbol.undefined) {
      note_base_address(image.linkage, symbol.name, entry.st_value);
    }
    if (symbol.common && symbol.name == "__gnu_lto_slim") {
      elf.warnings.emplace_back("has no machine code yet; link it, or compile with "
                                "-ffat-lto-objects or without -flto");
    }
    image.symbols.add(symbol);
  }
  return {first, image.symbols.next_id()};
}

/// The tables that have an entry for each dynamic symbol, so that an export pays for them.
void add_dynamic_arrays(ElfFile &elf, IdRange<SymbolId> symbols) {
  Image &image = elf.image;
  const auto add = [&](SectionId id, std::uint64_t offset, std::uint32_t entry_size,
                       std::size_t skipped) {
    const std::size_t count = symbols.size() - std::min(skipped, symbols.size());
    if (offset + (count * entry_size) <= image.sections[id].bytes.size()) {
      image.symbol_arrays.push_back(
          {{id, offset}, entry_size, {SymbolId(symbols.last.value - count), symbols.last}, {}});
    }
  };
  if (const SectionId id = elf.section_of_type(abi::SHT_GNU_versym)) {
    add(id, 0, 2, 0);
  }
  if (const SectionId id = elf.section_of_type(abi::SHT_GNU_HASH)) {
    const GnuHashChain chain = locate_gnu_hash_chain(image, image.sections[id].bytes);
    add(id, chain.offset, 4, chain.first_symbol);
  }
  if (const SectionId id = elf.section_of_type(abi::SHT_HASH)) {
    const unsigned word = hash_word_size(image);
    add(id, word * (2 + std::min(image.reader_at({id, 0}).number(word), Place::max_offset)), word,
        0);
  }
}

void read_groups(ElfFile &elf) {
  Image &image = elf.image;
  for (const SectionId id : elf.headers.ids()) {
    if (elf.headers[id].type != abi::SHT_GROUP) {
      continue;
    }
    const IdRange<SymbolId> symbols = symbols_in(image, elf.linked_section(id));
    if (elf.headers[id].info >= symbols.size()) {
      throw Malformed("a section group has no signature");
    }
    Reader members = image.reader_at({id, 0});
    const GroupId group = image.groups.add(
        {.signature = image.symbols[SymbolId(symbols.first.value + elf.headers[id].info)].name,
         .section = id,
         .folded = (members.u32() & abi::GRP_COMDAT) != 0});
    image.sections[id].group = group;
    while (!members.done()) {
      if (const SectionId member(members.u32()); image.sections.holds(member)) {
        image.sections[member].group = group;
      }
    }
  }
}

} // namespace

IdRange<SymbolId> symbols_in(const Image &image, SectionId table) {
  for (const SymbolArray &array : image.symbol_arrays) {
    if (array.start.section() == table && array.names) {
      return array.symbols;
    }
  }
  return {SymbolId(0), SymbolId(0)};
}

void read_symbols(ElfFile &elf, const ElfFile *debug_file) {
  Image &image = elf.image;
  const ElfFile &full =
      debug_file == nullptr || elf.section_of_type(abi::SHT_SYMTAB) ? elf : *debug_file;
  const SectionId full_table = full.section_of_type(abi::SHT_SYMTAB);
  const SectionId dynamic_table = elf.section_of_type(abi::SHT_DYNSYM);
  with_elf_type(image, [&]<class Elf>(Elf) {
    constexpr std::uint32_t entry_size = sizeof(typename Elf::Sym);
    image.symbols.reserve(((full_table ? full.image.sections[full_table].bytes.size() : 0) +
                           (dynamic_table ? image.sections[dynamic_table].bytes.size() : 0)) /
                          entry_size);
    const auto read = [&](const ElfFile &source, SectionId table) {
      const IdRange<SymbolId> symbols = read_table<Elf>(elf, source, table);
      if (&source == &elf) {
        image.symbol_arrays.push_back({{table, 0}, entry_size, symbols, elf.linked_section(table)});
      }
      return symbols;
    };
    if (full_table) {
      image.has_symbol_table = !full.has_only_some_symbols;
      read(full, full_table);
    }
    if (dynamic_table) {
      add_dynamic_arrays(elf, read(elf, dynamic_table));
    }
  });
  read_groups(elf);
}

} // namespace tare::elf
