#include "build/validate/header_fields.h"

#include "base/expected.h"
#include "base/files.h"
#include "base/sorted.h"
#include "elf/elf_file.h"
#include "elf/requirements.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

namespace tare {
namespace {

namespace abi = llvm::ELF;

std::string format_hex(std::uint64_t value) { return fmt::format("{:#x}", value); }

std::string get_segment_type_name(std::uint32_t type) {
  static const std::map<std::uint32_t, std::string> names{
      {abi::PT_DYNAMIC, "PT_DYNAMIC"},
      {abi::PT_INTERP, "PT_INTERP"},
      {abi::PT_NOTE, "PT_NOTE"},
      {abi::PT_PHDR, "PT_PHDR"},
      {abi::PT_TLS, "PT_TLS"},
      {abi::PT_GNU_EH_FRAME, "PT_GNU_EH_FRAME"},
      {abi::PT_GNU_STACK, "PT_GNU_STACK"},
      {abi::PT_GNU_RELRO, "PT_GNU_RELRO"},
      {abi::PT_ARM_EXIDX, "PT_ARM_EXIDX"},
      {abi::PT_GNU_PROPERTY, "PT_GNU_PROPERTY"}};
  const auto name = names.find(type);
  return name == names.end() ? format_hex(type) : name->second;
}

/// The value of these tags is the address or size of a table, so only their presence is compared.
bool describes_table(std::string_view tag_name) {
  return starts_with_any(tag_name, {"DT_REL", "DT_PLT", "DT_VER", "DT_STR", "DT_SYM", "DT_TLSDESC",
                                    "DT_INIT", "DT_FINI", "DT_PREINIT", "DT_ANDROID_REL"}) ||
         is_any(tag_name, {"DT_JMPREL", "DT_HASH", "DT_GNU_HASH", "DT_DEBUG"});
}

bool has_string_value(std::uint64_t tag) {
  constexpr std::uint64_t dt_config = 0x6ffffefa;
  constexpr std::uint64_t dt_audit = 0x6ffffefc; // DT_DEPAUDIT lies between the two.
  return tag == abi::DT_NEEDED || tag == abi::DT_SONAME || tag == abi::DT_RPATH ||
         tag == abi::DT_RUNPATH || tag == abi::DT_AUXILIARY || tag == abi::DT_FILTER ||
         (tag >= dt_config && tag <= dt_audit);
}

/// These hold addresses or describe the compilation, so their bytes change with the code.
bool describes_code(std::string_view section_name) {
  return section_name.ends_with(".attributes") ||
         starts_with_any(section_name, {".GCC.command.line", ".stack_sizes", ".llvm",
                                        ".note.stapsdt", ".gnu.build.attributes", ".note.gnu.avr"});
}

template <class Elf> class HeaderReader {
public:
  HeaderReader(const LinkedFile &file, const ScriptPatterns &script, LinkManifest &manifest)
      : file_(file), image_(file.image), script_(script), manifest_(manifest),
        elf_(or_malformed(llvm::object::ELFFile<Elf>::create(as_text(image_.file.bytes)))),
        segments_(or_malformed(elf_.program_headers())) {}

  void add_fields() {
    add_elf_header();
    add_program_headers();
    add_dynamic_tags();
    add_sections();
    for (const auto &[type, value] : elf::gnu_properties(image_)) {
      manifest_.add_entry(ManifestField::GnuProperty, format_hex(type), {format_hex(value)});
    }
    if (image_.file.bytes.size() > end_offset_) {
      manifest_.add_entry(ManifestField::Trailer, "a payload after the last section",
                          {fmt::format("{} bytes", image_.file.bytes.size() - end_offset_)});
    }
  }

private:
  void extend_end_offset(std::uint64_t offset, std::uint64_t size) {
    end_offset_ = std::max(end_offset_, size == 0 ? 0 : offset + size);
  }

  void add_elf_header() {
    const typename Elf::Ehdr &header = elf_.getHeader();
    // GNU ld sets ELFOSABI_GNU whenever a GNU symbol type or section flag happens to be present.
    const unsigned os_abi =
        header.e_ident[abi::EI_OSABI] == abi::ELFOSABI_GNU ? 0 : header.e_ident[abi::EI_OSABI];
    for (const auto &[name, value] : std::initializer_list<std::pair<const char *, std::uint64_t>>{
             {"EI_OSABI", os_abi},
             {"EI_ABIVERSION", header.e_ident[abi::EI_ABIVERSION]},
             {"e_type", header.e_type},
             {"e_machine", header.e_machine},
             {"e_flags", header.e_flags}}) {
      manifest_.add_entry(ManifestField::ElfHeader, name, {format_hex(value)});
    }
    extend_end_offset(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
  }

  void add_program_headers() {
    std::optional<std::uint64_t> alignment;
    for (const typename Elf::Phdr &segment : segments_) {
      extend_end_offset(segment.p_offset, segment.p_filesz);
      const std::string name = get_segment_type_name(segment.p_type);
      if (segment.p_type == abi::PT_LOAD) {
        alignment = std::min<std::uint64_t>(alignment.value_or(segment.p_align), segment.p_align);
      } else if (segment.p_type == abi::PT_INTERP) {
        manifest_.add_entry(ManifestField::ProgramHeader, name,
                            {std::string(image_.linkage.interpreter)});
      } else if (segment.p_type == abi::PT_GNU_STACK) {
        manifest_.add_entry(ManifestField::ProgramHeader, name,
                            {(segment.p_flags & abi::PF_X) != 0 ? "executable" : "not executable",
                             "size " + format_hex(segment.p_memsz)});
      } else if (segment.p_type != abi::PT_NULL) {
        manifest_.add_entry(ManifestField::ProgramHeader, name);
      }
    }
    if (alignment && !file_.is_firmware) {
      manifest_.add_entry(ManifestField::ProgramHeader, "PT_LOAD alignment",
                          {format_hex(*alignment)});
      manifest_.add_entry(
          ManifestField::ProgramHeader, "PT_LOAD base address",
          {format_hex(image_.segments.front().address - image_.segments.front().offset)});
    }
  }

  void add_dynamic_tags() {
    if (!image_.linkage.dynamic) {
      return;
    }
    const SectionId strings = image_.section_named(".dynstr");
    const auto segment = std::ranges::find_if(
        segments_, [](const typename Elf::Phdr &each) { return each.p_type == abi::PT_DYNAMIC; });
    const elf::Records<typename Elf::Dyn> entries(or_malformed(elf_.getSegmentContents(*segment)));
    std::size_t index = 0;
    for (; index < entries.size() && entries[index].getTag() != abi::DT_NULL; ++index) {
      const typename Elf::Dyn entry = entries[index];
      const std::uint64_t tag = entry.getTag();
      const std::string name = "DT_" + elf_.getDynamicTagAsString(tag);
      if (has_string_value(tag) && strings) {
        const std::string text(image_.reader_at({strings, entry.getVal()}).string());
        // The program interpreter is loaded whether or not it is listed.
        if (tag != abi::DT_NEEDED || !text.starts_with("ld-linux")) {
          manifest_
              .get_value(tag == abi::DT_NEEDED ? ManifestField::NeededLibraries
                                               : ManifestField::DynamicTag,
                         name)
              .push_back(text);
        }
      } else if (tag == abi::DT_FLAGS || tag == abi::DT_FLAGS_1) {
        add_flag_bits(name, entry.getVal() &
                                ~std::uint64_t{tag == abi::DT_FLAGS ? unsigned{abi::DF_BIND_NOW}
                                                                    : unsigned{abi::DF_1_NOW}});
      } else if (tag != abi::DT_BIND_NOW) {
        manifest_.add_entry(ManifestField::DynamicTag, name,
                            describes_table(name) ? Words() : Words{format_hex(entry.getVal())});
      }
    }
    if (index == entries.size()) {
      manifest_.add_entry(ManifestField::LoadDefect,
                          "the dynamic section has no DT_NULL at its end");
    }
    // Its three spellings mean the same.
    if (image_.linkage.binds_now) {
      manifest_.add_entry(ManifestField::DynamicTag, "BIND_NOW");
    }
  }

  void add_flag_bits(const std::string &tag_name, std::uint64_t flags) {
    for (; flags != 0; flags &= flags - 1) {
      manifest_.add_entry(ManifestField::DynamicTag,
                          fmt::format("{} bit {:#x}", tag_name, flags & (~flags + 1)));
    }
  }

  void add_sections() {
    const auto sections = or_malformed(elf_.sections());
    extend_end_offset(elf_.getHeader().e_shoff, sections.size() * sizeof(typename Elf::Shdr));
    for (const typename Elf::Shdr &section : sections) {
      const std::string name = or_malformed(elf_.getSectionName(section)).str();
      const bool has_bytes = section.sh_type != abi::SHT_NOBITS;
      extend_end_offset(section.sh_offset, has_bytes ? section.sh_size : 0);
      // A link warning means something only in a file that can be linked against.
      if (section.sh_size == 0 || is_removed_by_strip(section, name) ||
          name == ".note.gnu.property" ||
          (name.starts_with(".gnu.warning") && image_.kind == ImageKind::Executable)) {
        continue;
      }
      const llvm::StringRef bytes =
          has_bytes ? llvm::toStringRef(or_malformed(elf_.getSectionContents(section))) : "";
      if (name == ".comment") {
        add_comments(bytes);
      } else {
        manifest_.add_entry(ManifestField::Section, name, describe_section(section, name, bytes));
      }
    }
  }

  static bool is_removed_by_strip(const typename Elf::Shdr &section, std::string_view name) {
    return (section.sh_flags & abi::SHF_ALLOC) == 0 &&
           (starts_with_any(name, {".debug", ".zdebug", ".gdb_index", ".stab", ".gnu_debug",
                                   ".symtab", ".strtab", ".shstrtab", ".gnu.lto_"}) ||
            section.sh_type == abi::SHT_RELA || section.sh_type == abi::SHT_REL);
  }

  [[nodiscard]] Words describe_section(const typename Elf::Shdr &section, const std::string &name,
                                       llvm::StringRef bytes) const {
    const bool is_allocated = (section.sh_flags & abi::SHF_ALLOC) != 0;
    Words value{is_allocated ? "allocated" : "not allocated"};
    if (name == ".note.gnu.build-id") {
      value.push_back(fmt::format("{} bytes", bytes.size()));
    } else if ((!is_allocated || section.sh_type == abi::SHT_NOTE) && !describes_code(name)) {
      value.push_back(fmt::format("digest {:016x}", digest_of(bytes)));
    }
    if (is_allocated && section.sh_type == abi::SHT_NOTE &&
        std::ranges::none_of(segments_, [&](const typename Elf::Phdr &segment) {
          return segment.p_type == abi::PT_NOTE &&
                 section.sh_offset - segment.p_offset < segment.p_filesz;
        })) {
      value.emplace_back("outside PT_NOTE");
    }
    if (is_allocated && script_.replaces_default_script() && !script_.tokens.contains(name)) {
      value.emplace_back(orphan_marker);
    }
    return value;
  }

  /// Keeps the strings of `#ident` and `.ident`. The others name the compiler and the linker.
  void add_comments(llvm::StringRef bytes) {
    for (const llvm::StringRef text : llvm::split(bytes, '\0')) {
      if (!text.empty() && !starts_with_any(text, {"GCC: ", "Linker: ", "mold ", "rustc "}) &&
          !text.contains("clang version")) {
        manifest_.add_entry(ManifestField::Comment, text.str());
      }
    }
  }

  const LinkedFile &file_;
  const Image &image_;
  const ScriptPatterns &script_;
  LinkManifest &manifest_;
  llvm::object::ELFFile<Elf> elf_;
  typename Elf::PhdrRange segments_;
  std::uint64_t end_offset_ = sizeof(typename Elf::Ehdr);
};

} // namespace

void add_header_fields(const LinkedFile &file, const ScriptPatterns &script,
                       LinkManifest &manifest) {
  elf::with_elf_type(
      file.image, [&]<class Elf>(Elf) { HeaderReader<Elf>(file, script, manifest).add_fields(); });
}

} // namespace tare
