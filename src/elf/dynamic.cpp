#include "elf/dynamic.h"

#include "elf/section_content.h"

#include <map>

namespace tare::elf {
namespace {

class DynamicReader {
public:
  explicit DynamicReader(ElfFile &elf) : elf_(elf), image_(elf.image) {}

  void read_tags(const Segment &dynamic) {
    Reader tags(loaded_bytes(dynamic.address, dynamic.sizes.file), image_.big_endian);
    while (tags.remaining() >= 2U * image_.word_size) {
      const std::uint64_t tag = tags.number(image_.word_size);
      if (tag == abi::DT_NULL) {
        break;
      }
      tags_.emplace(tag, tags.number(image_.word_size));
    }
  }

  void describe_linkage() {
    Linkage &linkage = image_.linkage;
    linkage.dynamic = !tags_.empty();
    const Bytes strings = loaded_bytes(value(abi::DT_STRTAB), value(abi::DT_STRSZ));
    for (const auto &[tag, offset] : tags_) {
      std::string_view *text = offset >= strings.size() ? nullptr
                               : tag == abi::DT_NEEDED  ? &linkage.needed.emplace_back()
                               : tag == abi::DT_SONAME  ? &linkage.soname
                               : tag == abi::DT_RUNPATH ? &linkage.library_path
                               : tag == abi::DT_RPATH   ? &linkage.inherited_library_path
                                                        : nullptr;
      if (text != nullptr) {
        *text = Reader(strings, false, offset).string();
      }
    }
    linkage.relocates_code =
        tags_.contains(abi::DT_TEXTREL) || (value(abi::DT_FLAGS) & abi::DF_TEXTREL) != 0;
    linkage.unpacks_relocations = tags_.contains(abi::DT_RELR);
    linkage.init = value(abi::DT_INIT);
    linkage.fini = value(abi::DT_FINI);
    linkage.slots_base = value(abi::DT_PLTGOT);
    linkage.binds_now = tags_.contains(abi::DT_BIND_NOW) ||
                        (value(abi::DT_FLAGS) & abi::DF_BIND_NOW) != 0 ||
                        (value(abi::DT_FLAGS_1) & abi::DF_1_NOW) != 0;
    // Linkers before 2017 did not set the PIE flag. A library may have an interpreter, as libc
    // does.
    if ((value(abi::DT_FLAGS_1) & abi::DF_1_PIE) != 0 ||
        (!linkage.interpreter.empty() && linkage.soname.empty())) {
      image_.kind = ImageKind::Executable;
    }
  }

  void add_located_sections(const std::vector<ProgramHeader> &headers) {
    for (const auto &[type, segment] : headers) {
      if (type == abi::PT_INTERP) {
        add(".interp", abi::SHT_PROGBITS, segment.address, segment.sizes.file);
      } else if (type == abi::PT_DYNAMIC) {
        add(".dynamic", abi::SHT_DYNAMIC, segment.address, segment.sizes.file);
      } else if (type == abi::PT_NOTE) {
        add(".note", abi::SHT_NOTE, segment.address, segment.sizes.file);
        image_.sections.back().alignment = segment.alignment;
      } else if (type == abi::PT_ARM_EXIDX && image_.cpu == Cpu::Arm) {
        add(".ARM.exidx", abi::SHT_ARM_EXIDX, segment.address, segment.sizes.file);
      } else if (type == abi::PT_GNU_EH_FRAME) {
        add(".eh_frame_hdr", abi::SHT_PROGBITS, segment.address, segment.sizes.file);
        add_frames(segment);
      }
    }
    const auto add_tagged = [&](std::string_view name, std::uint32_t type, std::uint64_t address,
                                std::uint64_t size, std::uint32_t link = 0) {
      return add(name, type, value(address), value(size), link);
    };
    const std::uint32_t symbols =
        add_symbols(add_tagged(".dynstr", abi::SHT_STRTAB, abi::DT_STRTAB, abi::DT_STRSZ));
    add_tagged(".rela.dyn", abi::SHT_RELA, abi::DT_RELA, abi::DT_RELASZ, symbols);
    add_tagged(".rel.dyn", abi::SHT_REL, abi::DT_REL, abi::DT_RELSZ, symbols);
    add_tagged(".relr.dyn", abi::SHT_RELR, abi::DT_RELR, abi::DT_RELRSZ);
    const bool addends = value(abi::DT_PLTREL) == abi::DT_RELA;
    add_tagged(addends ? ".rela.plt" : ".rel.plt", addends ? abi::SHT_RELA : abi::SHT_REL,
               abi::DT_JMPREL, abi::DT_PLTRELSZ, symbols);
    add_tagged(".init_array", abi::SHT_INIT_ARRAY, abi::DT_INIT_ARRAY, abi::DT_INIT_ARRAYSZ);
    add_tagged(".fini_array", abi::SHT_FINI_ARRAY, abi::DT_FINI_ARRAY, abi::DT_FINI_ARRAYSZ);
  }

private:
  static constexpr std::uint64_t rest_of_segment = Place::max_offset;

  [[nodiscard]] std::uint64_t value(std::uint64_t tag) const {
    const auto found = tags_.find(tag);
    return found == tags_.end() ? 0 : found->second;
  }

  [[nodiscard]] Bytes loaded_bytes(std::uint64_t address, std::uint64_t size) const {
    for (const Segment &segment : image_.segments) {
      const std::uint64_t start = address - segment.address;
      if (address != 0 && start < segment.sizes.file) {
        return image_.file.bytes.subspan(segment.offset + start,
                                         std::min(size, segment.sizes.file - start));
      }
    }
    return {};
  }

  /// Returns the new section's index, or 0 if the table is absent.
  std::uint32_t add(std::string_view name, std::uint32_t type, std::uint64_t address,
                    std::uint64_t size, std::uint32_t link = 0) {
    Section section;
    section.name = name;
    section.bytes = loaded_bytes(address, size);
    if (section.bytes.empty()) {
      return 0;
    }
    section.size = section.bytes.size();
    section.address = address;
    section.offset = static_cast<std::uint64_t>(section.bytes.data() - image_.file.bytes.data());
    describe_section(section, type, abi::SHF_ALLOC, image_.machine);
    return elf_.add_section(section, {.type = type, .link = link, .info = 0}).value;
  }

  /// The index points at the frames, which end with an empty record.
  void add_frames(const Segment &index) {
    constexpr std::uint8_t pc_relative_four_bytes = 0x1b;
    const Bytes header = loaded_bytes(index.address, 8);
    if (header.size() != 8 || header[1] != pc_relative_four_bytes) {
      return;
    }
    const std::uint64_t address =
        index.address + 4 + Reader(header, image_.big_endian, 4).signed_number(4);
    Reader frames(loaded_bytes(address, rest_of_segment), image_.big_endian);
    std::uint64_t end = 0;
    while (frames.remaining() >= 4) {
      const std::uint32_t length = frames.u32();
      if (length > frames.remaining()) {
        break;
      }
      frames.skip(length);
      end = frames.offset();
      if (length == 0) {
        break;
      }
    }
    add(".eh_frame", abi::SHT_PROGBITS, address, end);
  }

  /// Only the hash tables tell how many dynamic symbols there are.
  std::uint32_t add_symbols(std::uint32_t strings) {
    std::uint64_t count = 0;
    if (const Bytes table = loaded_bytes(value(abi::DT_GNU_HASH), rest_of_segment);
        !table.empty()) {
      const GnuHashChain chain = locate_gnu_hash_chain(image_, table);
      Reader hashes(table, image_.big_endian, chain.offset);
      count = chain.first_symbol;
      if (chain.last_chain_start >= chain.first_symbol) {
        hashes.skip(4 * std::uint64_t{chain.last_chain_start - chain.first_symbol});
        count = chain.last_chain_start + 1;
        while ((hashes.u32() & 1) == 0) {
          ++count;
        }
      }
      add(".gnu.hash", abi::SHT_GNU_HASH, value(abi::DT_GNU_HASH), hashes.offset());
    }
    const std::uint64_t word = hash_word_size(image_);
    if (const Bytes table = loaded_bytes(value(abi::DT_HASH), 2 * word); table.size() == 2 * word) {
      Reader counts(table, image_.big_endian);
      const std::uint64_t buckets = counts.number(word);
      count = counts.number(word);
      add(".hash", abi::SHT_HASH, value(abi::DT_HASH), word * (2 + buckets + count));
    }
    add(".gnu.version", abi::SHT_GNU_versym, value(abi::DT_VERSYM), 2 * count);
    return add(".dynsym", abi::SHT_DYNSYM, value(abi::DT_SYMTAB), count * value(abi::DT_SYMENT),
               strings);
  }

  ElfFile &elf_;
  Image &image_;
  std::multimap<std::uint64_t, std::uint64_t> tags_;
};

} // namespace

unsigned hash_word_size(const Image &image) {
  return image.machine == abi::EM_S390 ? image.word_size : 4;
}

GnuHashChain locate_gnu_hash_chain(const Image &image, Bytes table) {
  Reader reader(table, image.big_endian);
  GnuHashChain chain;
  const std::uint32_t buckets = reader.u32();
  chain.first_symbol = reader.u32();
  const std::uint64_t filter_words = reader.u32();
  reader.skip(4 + (filter_words * image.word_size));
  for (std::uint32_t bucket = 0; bucket < buckets; ++bucket) {
    chain.last_chain_start = std::max(chain.last_chain_start, reader.u32());
  }
  chain.offset = reader.offset();
  return chain;
}

void read_dynamic(ElfFile &elf, const std::vector<ProgramHeader> &headers) {
  DynamicReader reader(elf);
  for (const auto &[type, segment] : headers) {
    if (type == abi::PT_DYNAMIC) {
      reader.read_tags(segment);
    }
  }
  reader.describe_linkage();
  if (!elf.image.has_section_headers) {
    reader.add_located_sections(headers);
  }
}

} // namespace tare::elf
