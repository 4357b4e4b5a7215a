#include "elf/section_content.h"

#include <llvm/BinaryFormat/ELF.h>

namespace tare::elf {
namespace {

namespace abi = llvm::ELF;

/// Whether `name` is `family` itself or one of its members, as `.text.main` is of `.text`.
bool in_family(std::string_view name, std::string_view family) {
  return name.starts_with(family) && (name.size() == family.size() || name[family.size()] == '.');
}

Role role_of(std::string_view name, std::uint32_t type) {
  if (type == abi::SHT_INIT_ARRAY || type == abi::SHT_PREINIT_ARRAY || in_family(name, ".ctors") ||
      in_family(name, ".init_array")) {
    return Role::Initialisers;
  }
  if (type == abi::SHT_FINI_ARRAY || in_family(name, ".dtors") || in_family(name, ".fini_array")) {
    return Role::Finalisers;
  }
  if (type == abi::SHT_NOTE) {
    return Role::Note;
  }
  if (in_family(name, ".plt") || name == ".iplt") {
    return Role::Stubs;
  }
  if (in_family(name, ".got") || in_family(name, ".igot") || name == ".opd") {
    return Role::Slots;
  }
  if (in_family(name, ".gcc_except_table") || in_family(name, ".ARM.extab")) {
    return Role::ExceptionTables;
  }
  return Role::None;
}

std::optional<Content> content_of_type(std::uint32_t type) {
  switch (type) {
  case abi::SHT_REL:
  case abi::SHT_RELA:
  case abi::SHT_RELR:
  case abi::SHT_CREL:
  case abi::SHT_ANDROID_REL:
  case abi::SHT_ANDROID_RELA:
  case abi::SHT_ANDROID_RELR:
    return Content::Relocations;
  case abi::SHT_SYMTAB:
  case abi::SHT_DYNSYM:
  case abi::SHT_SYMTAB_SHNDX:
  case abi::SHT_STRTAB:
  case abi::SHT_HASH:
  case abi::SHT_GNU_HASH:
  case abi::SHT_GNU_versym:
  case abi::SHT_GNU_verdef:
  case abi::SHT_GNU_verneed:
    return Content::Symbols;
  case abi::SHT_DYNAMIC:
  case abi::SHT_NOTE:
  case abi::SHT_GROUP:
    return Content::Headers;
  default:
    return std::nullopt;
  }
}

bool is_debug(std::string_view name) {
  return name.starts_with(".debug") || name.starts_with(".zdebug") || name.starts_with(".stab") ||
         name.starts_with(".gnu.debuglto_") || name.starts_with(".gnu_debug") ||
         name == ".gdb_index" || name == ".ctf" || name.starts_with(".BTF");
}

Content content_of(const Section &section, std::uint32_t type, std::uint64_t flags,
                   std::uint16_t machine) {
  const std::string_view name = section.name;
  if (name == ".shstrtab" || name == ".interp") {
    return Content::Headers;
  }
  if (!section.allocated && is_debug(name)) {
    return Content::Debug;
  }
  if (const auto content = content_of_type(type)) {
    return *content;
  }
  if (!section.allocated) {
    // Link-time optimisation keeps the compiler's own form of the code.
    return name.starts_with(".gnu.lto_") || name == ".llvm.lto" ? Content::Code : Content::Headers;
  }
  if (name.starts_with(".eh_frame") || name == ".sframe" || name.starts_with(".orc_") ||
      section.role == Role::ExceptionTables ||
      (machine == abi::EM_ARM && type == abi::SHT_ARM_EXIDX)) {
    return Content::Unwind;
  }
  if ((flags & abi::SHF_EXECINSTR) != 0) {
    return Content::Code;
  }
  if (type == abi::SHT_NOBITS && (flags & abi::SHF_WRITE) != 0) {
    return Content::Zeroed;
  }
  return section.writable || section.role != Role::None ? Content::Data : Content::Constants;
}

} // namespace

void describe_section(Section &section, std::uint32_t type, std::uint64_t flags,
                      std::uint16_t machine) {
  section.allocated = (flags & abi::SHF_ALLOC) != 0;
  section.writable = (flags & abi::SHF_WRITE) != 0 && !in_family(section.name, ".data.rel.ro") &&
                     !in_family(section.name, ".rodata");
  section.thread_local_storage = (flags & abi::SHF_TLS) != 0;
  section.mergeable = (flags & abi::SHF_MERGE) != 0;
  section.strings = (flags & abi::SHF_STRINGS) != 0;
  section.compressed = (flags & abi::SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug");
  section.retained = (flags & abi::SHF_GNU_RETAIN) != 0;
  section.role = role_of(section.name, type);
  section.content = content_of(section, type, flags, machine);
  // On PowerPC the PLT is a table of addresses.
  if (section.role == Role::Stubs && section.content != Content::Code) {
    section.role = Role::Slots;
  }
}

bool is_kernel_module(const Image &image) {
  return !image.linked() && image.section_named(".gnu.linkonce.this_module");
}

void retain_module_tables(Image &image) {
  for (Section &section : image.sections) {
    section.retained |= !in_family(section.name, ".text") && !in_family(section.name, ".rodata") &&
                        !in_family(section.name, ".data") && !in_family(section.name, ".bss");
  }
}

} // namespace tare::elf
