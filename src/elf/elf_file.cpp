#include "elf/elf_file.h"

#include "elf/dynamic.h"
#include "elf/name_table.h"
#include "elf/section_content.h"
#include "elf/tiling.h"

#include <fmt/core.h>

namespace tare::elf {
namespace {

Bytes slice(const Image &image, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  const Bytes file = image.file.bytes;
  if (offset > file.size() || size > file.size() - offset) {
    throw Malformed(
        fmt::format("truncated: {} would lie past the file's end at byte {}", what, file.size()));
  }
  return file.subspan(offset, size);
}

/// Every header could name the same bytes, and each would be read. Real files overlap only a
/// little.
void limit_overlap(const Image &image, std::uint64_t claimed, std::string_view what) {
  if (claimed > 8 * image.file.bytes.size()) {
    throw Malformed(
        fmt::format("its {} overlap, and sum to more than the limit of 8 times its size", what));
  }
}

Cpu cpu_of(std::uint16_t machine) {
  switch (machine) {
  case abi::EM_X86_64:
    return Cpu::X64;
  case abi::EM_386:
  case abi::EM_IAMCU:
    return Cpu::I386;
  case abi::EM_AARCH64:
    return Cpu::AArch64;
  case abi::EM_ARM:
    return Cpu::Arm;
  case abi::EM_RISCV:
    return Cpu::RiscV;
  default:
    return Cpu::Other;
  }
}

ImageKind kind_of(unsigned type) {
  switch (type) {
  case abi::ET_REL:
    return ImageKind::Object;
  case abi::ET_EXEC:
    return ImageKind::Executable;
  case abi::ET_DYN:
    return ImageKind::SharedLibrary;
  case abi::ET_CORE:
    throw Malformed("is a core dump; give the program itself");
  default:
    throw Malformed(fmt::format("has the unknown ELF file type {}", type));
  }
}

template <class Elf>
void add_section(ElfFile &elf, const typename Elf::Shdr &header, NameTable &names) {
  Section section;
  if (header.sh_type == abi::SHT_NULL) {
    elf.add_section(section);
    return;
  }
  section.name = names.at(header.sh_name);
  section.size = header.sh_size;
  if (header.sh_type != abi::SHT_NOBITS && section.size != 0) {
    section.bytes = slice(elf.image, header.sh_offset, section.size, section.name);
  }
  if (section.size > Place::max_offset) {
    throw Malformed(fmt::format("section {} is larger than the limit of 1 TiB", section.name));
  }
  section.offset = header.sh_offset;
  section.address = header.sh_addr;
  section.alignment = std::max<std::uint64_t>(header.sh_addralign, 1);
  section.entry_size = header.sh_entsize;
  if ((header.sh_flags & abi::SHF_LINK_ORDER) != 0 && header.sh_link != 0) {
    section.follows = SectionId(header.sh_link);
  }
  describe_section(section, header.sh_type, header.sh_flags, elf.image.machine);
  elf.add_section(section, {header.sh_type, header.sh_link, header.sh_info});
}

template <class Elf> FileRange read_sections(ElfFile &elf, const typename Elf::Ehdr &file) {
  using Header = typename Elf::Shdr;
  if (file.e_shoff == 0) {
    elf.add_section({});
    return {};
  }
  if (file.e_shentsize != sizeof(Header)) {
    throw Malformed("its section headers have the wrong size");
  }
  // Counts that overflow their field are kept in the first section header.
  const Header first =
      Records<Header>(slice(elf.image, file.e_shoff, sizeof(Header), "the section headers"))[0];
  const std::uint64_t count = file.e_shnum != 0 ? file.e_shnum : std::uint64_t{first.sh_size};
  if (count > Place::max_sections / 4) {
    throw Malformed(fmt::format("has {} sections; the limit is 4 million", count));
  }
  const Records<Header> headers(
      slice(elf.image, file.e_shoff, count * sizeof(Header), "the section headers"));
  const std::uint64_t names_index =
      file.e_shstrndx == abi::SHN_XINDEX ? std::uint64_t{first.sh_link} : file.e_shstrndx;
  Bytes names;
  if (names_index != 0 && names_index < count) {
    const Header table = headers[names_index];
    names = slice(elf.image, table.sh_offset, table.sh_size, "the section names");
  }
  elf.image.sections.reserve(count + 16);
  elf.add_section({}, {.type = abi::SHT_NULL, .link = 0, .info = first.sh_info});
  std::uint64_t claimed = 0;
  NameTable name_table(names, elf.image);
  for (std::size_t index = 1; index < count; ++index) {
    add_section<Elf>(elf, headers[index], name_table);
    limit_overlap(elf.image, claimed += elf.image.sections.back().bytes.size(), "sections");
  }
  for (Section &section : elf.image.sections) {
    if (!elf.image.sections.holds(section.follows)) {
      section.follows = {};
    }
  }
  elf.image.has_section_headers = count > 1;
  return {file.e_shoff, count * sizeof(Header)};
}

template <class Elf>
std::vector<ProgramHeader> read_program_headers(const ElfFile &elf,
                                                const typename Elf::Ehdr &file) {
  using Header = typename Elf::Phdr;
  constexpr unsigned extended_count = 0xffff;
  const std::uint64_t count =
      file.e_phnum == extended_count ? elf.headers.front().info : file.e_phnum;
  if (count == 0) {
    return {};
  }
  if (count > extended_count) {
    throw Malformed(fmt::format("has {} segments; the limit is 65,535", count));
  }
  if (file.e_phentsize != sizeof(Header)) {
    throw Malformed("its program headers have the wrong size");
  }
  const Records<Header> headers(
      slice(elf.image, file.e_phoff, count * sizeof(Header), "the program headers"));
  std::vector<ProgramHeader> result;
  for (std::size_t index = 0; index < count; ++index) {
    const Header header = headers[index];
    const bool load = header.p_type == abi::PT_LOAD;
    if (load && header.p_memsz > Place::max_offset) {
      throw Malformed("a segment is larger than the limit of 1 TiB");
    }
    Segment segment{
        .name =
            fmt::format("LOAD #{} [{}{}{}]", index, (header.p_flags & abi::PF_R) != 0 ? "R" : "",
                        (header.p_flags & abi::PF_W) != 0 ? "W" : "",
                        (header.p_flags & abi::PF_X) != 0 ? "X" : ""),
        .offset = header.p_offset,
        .address = header.p_vaddr,
        .load_address = header.p_paddr,
        .alignment = header.p_align,
        .sizes = {load ? std::min<std::uint64_t>(header.p_filesz, header.p_memsz) : header.p_filesz,
                  header.p_memsz},
        .writable = (header.p_flags & abi::PF_W) != 0,
        .executable = (header.p_flags & abi::PF_X) != 0};
    result.push_back({header.p_type, std::move(segment)});
  }
  return result;
}

/// Applies what the program headers other than PT_LOAD say.
void apply_program_headers(ElfFile &elf, const std::vector<ProgramHeader> &headers) {
  Image &image = elf.image;
  // A debug file keeps its program's segments, though their bytes are gone.
  const bool debug_only = std::ranges::any_of(image.sections, [](const Section &section) {
    return section.name == ".text" && section.size != 0 && section.bytes.empty();
  });
  std::uint64_t claimed = 0;
  for (const auto &[type, segment] : headers) {
    claimed +=
        debug_only ? 0 : std::min<std::uint64_t>(segment.sizes.file, image.file.bytes.size());
    limit_overlap(image, claimed, "segments");
    if (type == abi::PT_LOAD) {
      Segment &load = image.segments[image.segments.add(segment)];
      if (debug_only) {
        load.sizes.file = 0;
      } else if (load.sizes.file != 0) {
        slice(image, load.offset, load.sizes.file, "a segment");
      }
    } else if (type == abi::PT_TLS) {
      image.thread_local_base = segment.address;
    } else if (type == abi::PT_GNU_STACK) {
      image.linkage.executable_stack = segment.executable;
    } else if (type == abi::PT_INTERP && !debug_only) {
      const std::string_view text =
          as_text(slice(image, segment.offset, segment.sizes.file, "the interpreter's name"));
      image.linkage.interpreter = text.substr(0, text.find('\0'));
    } else if (type == abi::PT_GNU_RELRO) {
      image.linkage.read_only_after_relocation = true;
      image.linkage.protected_start = segment.address;
      image.linkage.protected_end = segment.address + segment.sizes.memory;
    }
  }
}

/// The GNU build id among the notes, or nothing.
Bytes find_build_id(const Image &image) {
  for (const Section &section : image.sections) {
    if (section.role != Role::Note) {
      continue;
    }
    const std::uint64_t alignment = section.alignment == 8 ? 8 : 4;
    Reader notes(section.bytes, image.big_endian);
    const auto field = [&](std::uint64_t size) {
      const Bytes bytes = notes.bytes(std::min(size, notes.remaining()));
      notes.skip(std::min(-notes.offset() % alignment, notes.remaining()));
      return bytes;
    };
    while (notes.remaining() >= 12) {
      const std::uint32_t name_size = notes.u32();
      const std::uint32_t value_size = notes.u32();
      const std::uint32_t type = notes.u32();
      const std::string_view name = as_text(field(name_size));
      const Bytes value = field(value_size);
      if (type == abi::NT_GNU_BUILD_ID && name.size() == 4 && name.starts_with("GNU")) {
        return value;
      }
    }
  }
  return {};
}

template <class Elf> void read_headers(ElfFile &elf) {
  using FileHeader = typename Elf::Ehdr;
  Image &image = elf.image;
  const FileHeader file =
      Records<FileHeader>(slice(image, 0, sizeof(FileHeader), "the ELF header"))[0];
  image.kind = kind_of(file.e_type);
  image.position_independent = file.e_type == abi::ET_DYN;
  image.machine = file.e_machine;
  image.cpu = cpu_of(image.machine);
  static constexpr std::array names{"x86-64", "i386", "AArch64", "Arm", "RISC-V"};
  image.cpu_name = image.cpu == Cpu::Other
                       ? std::string_view(abi::convertEMachineToArchName(image.machine))
                       : names[static_cast<std::size_t>(image.cpu)];
  image.entry = file.e_entry;

  const FileRange section_headers = read_sections<Elf>(elf, file);
  const std::vector<ProgramHeader> program_headers = read_program_headers<Elf>(elf, file);
  if (image.linked()) {
    apply_program_headers(elf, program_headers);
    read_dynamic(elf, program_headers);
  } else if (is_kernel_module(image)) {
    retain_module_tables(image);
  }
  tile(elf, {{"[ELF header]", {0, sizeof(FileHeader)}},
             {"[program headers]", {file.e_phoff, program_headers.size() * file.e_phentsize}},
             {"[section headers]", section_headers}});
  image.build_id = find_build_id(image);
}

} // namespace

SectionId ElfFile::section_of_type(std::uint32_t type) const {
  const auto found = std::ranges::find(headers, type, &SectionHeader::type);
  return found == headers.end() ? SectionId() : SectionId(found - headers.begin());
}

SectionId ElfFile::linked_section(SectionId id) const {
  const SectionId link(headers[id].link);
  if (!headers.holds(link)) {
    throw Malformed(fmt::format("section {} links to a missing section", image.sections[id].name));
  }
  return link;
}

bool same_kind(const Image &image, const Image &other) {
  return image.machine == other.machine && image.word_size == other.word_size &&
         image.big_endian == other.big_endian && image.linked() == other.linked();
}

SectionId twin_of(const Section &section, const Image &other) {
  const auto is_twin = [&](SectionId id) {
    return id && other.sections[id].name == section.name &&
           other.sections[id].address == section.address;
  };
  // Only empty, thread-local and overlaid sections need the slow search.
  if (const SectionId there = other.place_at(section.address).section(); is_twin(there)) {
    return there;
  }
  const SectionId named = other.section_named(section.name);
  return is_twin(named) ? named : SectionId();
}

ElfFile open_elf(SharedBytes file) {
  ElfFile elf;
  elf.image.file = std::move(file);
  const Bytes ident = slice(elf.image, 0, abi::EI_NIDENT, "the ELF header");
  if ((ident[abi::EI_CLASS] != abi::ELFCLASS32 && ident[abi::EI_CLASS] != abi::ELFCLASS64) ||
      (ident[abi::EI_DATA] != abi::ELFDATA2LSB && ident[abi::EI_DATA] != abi::ELFDATA2MSB)) {
    throw Malformed("its ELF header names an unknown class or byte order");
  }
  elf.image.word_size = ident[abi::EI_CLASS] == abi::ELFCLASS64 ? 8 : 4;
  elf.image.big_endian = ident[abi::EI_DATA] == abi::ELFDATA2MSB;
  with_elf_type(elf.image, [&]<class Elf>(Elf) { read_headers<Elf>(elf); });
  return elf;
}

} // namespace tare::elf
