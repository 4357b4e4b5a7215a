#include "elf/relocations.h"

#include "base/expected.h"
#include "base/sorted.h"
#include "elf/relocation_types.h"
#include "elf/symbols.h"

#include <llvm/Object/ELF.h>

namespace tare::elf {
namespace {

template <class Elf> class TableReader {
public:
  TableReader(const ElfFile &elf, RelocationTable &table)
      : image_(elf.image), table_(table), type_(elf.headers[table.section].type),
        bytes_(image_.sections[table.section].bytes),
        symbols_(symbols_in(image_, SectionId(elf.headers[table.section].link))) {}

  void read() {
    if (type_ == abi::SHT_RELA) {
      read_plain(Records<typename Elf::Rela>(bytes_));
    } else if (type_ == abi::SHT_REL) {
      read_plain(Records<typename Elf::Rel>(bytes_));
    } else if (type_ == abi::SHT_RELR || type_ == abi::SHT_ANDROID_RELR) {
      read_bitmaps();
    } else if (type_ == abi::SHT_CREL) {
      read_compact();
    } else {
      read_android();
    }
    sort_by(table_.relocations, &Relocation::site);
  }

private:
  template <class Entries> void read_plain(const Entries &entries, bool addends = true) {
    // MIPS64 orders the fields of r_info differently, and has three types in one entry.
    const bool mips64 = image_.machine == abi::EM_MIPS && Elf::Is64Bits;
    const bool reordered = mips64 && !image_.big_endian;
    table_.relocations.reserve(entries.size());
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const auto entry = entries[index];
      std::optional<std::int64_t> addend;
      if constexpr (requires { entry.r_addend; }) {
        addend = addends ? std::optional<std::int64_t>(entry.r_addend) : std::nullopt;
      }
      add(index, entry.r_offset, entry.getType(reordered) & (mips64 ? 0xff : 0xffff),
          entry.getSymbol(reordered), addend);
    }
  }

  /// An even word is an address; an odd one is a bitmap of the words that follow it.
  void read_bitmaps() {
    const unsigned word = image_.word_size;
    const std::uint32_t type = llvm::object::getELFRelativeRelocationType(image_.machine);
    std::uint64_t next = 0;
    for (Reader words(bytes_, image_.big_endian); words.remaining() >= word;) {
      const std::uint64_t entry = words.offset() / word;
      const std::uint64_t value = words.number(word);
      if ((value & 1) == 0) {
        add(entry, value, type, 0, std::nullopt);
        next = value + word;
        continue;
      }
      for (std::uint64_t bits = value >> 1; bits != 0; bits &= bits - 1) {
        add(entry, next + (std::uint64_t{word} * std::countr_zero(bits)), type, 0, std::nullopt);
      }
      next += std::uint64_t{word} * ((8 * word) - 1);
    }
  }

  void read_compact() {
    bool addends = false;
    or_malformed(llvm::object::decodeCrel<Elf::Is64Bits>(
        {bytes_.data(), bytes_.size()},
        [&](std::uint64_t, bool explicit_addends) { addends = explicit_addends; },
        [&](auto entry) {
          add(0, entry.r_offset, entry.r_type, entry.r_symidx,
              addends ? std::optional<std::int64_t>(entry.r_addend) : std::nullopt);
        }));
  }

  void read_android() {
    // The count is checked first because LLVM reserves room for it, and one byte can stand for
    // many.
    if (static_cast<std::uint64_t>(Reader(bytes_, false, 4).sleb()) > image_.file.bytes.size()) {
      throw Malformed("a packed relocation table claims more entries than the file has bytes");
    }
    const auto file = or_malformed(llvm::object::ELFFile<Elf>::create(as_text(image_.file.bytes)));
    read_plain(
        or_malformed(file.android_relas(*or_malformed(file.getSection(table_.section.value)))),
        type_ == abi::SHT_ANDROID_RELA);
  }

  [[nodiscard]] Place site_at(std::uint64_t offset) const {
    if (!table_.target) {
      return image_.place_at(offset);
    }
    const Section &target = image_.sections[table_.target];
    offset -= image_.linked() ? target.address : 0;
    // A compressed section's relocations apply to its inflated bytes.
    return offset < (target.compressed ? Place::max_offset : target.size)
               ? Place(table_.target, offset)
               : Place();
  }

  void add(std::uint64_t entry, std::uint64_t offset, std::uint32_t type, std::uint32_t symbol,
           std::optional<std::int64_t> addend) {
    Relocation relocation;
    relocation.site = site_at(offset);
    if (!relocation.site) {
      return;
    }
    if (type != last_type_) {
      last_type_ = type;
      meaning_ = meaning_of(image_, type);
    }
    if (symbol != 0 && symbol < symbols_.size()) {
      relocation.symbol = SymbolId(symbols_.first.value + symbol);
    }
    relocation.entry = static_cast<std::uint32_t>(entry);
    relocation.type = static_cast<std::uint16_t>(type);
    relocation.kind = meaning_.kind;
    relocation.field = meaning_.field;
    if (addend) {
      // Addresses above 2 GiB in a 32-bit file are no negative numbers.
      relocation.addend = relocation.symbol ? *addend : static_cast<typename Elf::uint>(*addend);
    } else if (!image_.section_of(relocation.site).compressed) {
      relocation.addend = stored_addend(image_, relocation);
      if (image_.linked() && table_.target) {
        recover_addend(image_, relocation);
      }
    }
    table_.relocations.push_back(relocation);
  }

  const Image &image_;
  RelocationTable &table_;
  std::uint32_t type_;
  Bytes bytes_;
  IdRange<SymbolId> symbols_;
  std::uint32_t last_type_ = ~0U;
  RelocationMeaning meaning_;
};

std::uint32_t entry_size_of(std::uint32_t type, std::uint32_t word) {
  switch (type) {
  case abi::SHT_RELA:
    return 3 * word;
  case abi::SHT_REL:
    return 2 * word;
  case abi::SHT_RELR:
  case abi::SHT_ANDROID_RELR:
    return word;
  default:
    return 0;
  }
}

} // namespace

void read_relocations(ElfFile &elf, bool for_debug_data, Workers workers) {
  Image &image = elf.image;
  image.table_applied_to.resize(image.sections.size());
  for (const SectionId id : image.sections.ids()) {
    if (image.sections[id].content != Content::Relocations) {
      continue;
    }
    const SectionHeader &header = elf.headers[id];
    RelocationTable table;
    table.section = id;
    table.entry_size = entry_size_of(header.type, image.word_size);
    table.packed = header.type != abi::SHT_REL && header.type != abi::SHT_RELA;
    if (!image.linked() || !image.sections[id].allocated) {
      table.target = SectionId(header.info);
      if (header.info == 0 || !image.sections.holds(table.target)) {
        continue;
      }
      image.table_applied_to[table.target] =
          static_cast<std::uint32_t>(image.relocation_tables.size() + 1);
    }
    image.relocation_tables.push_back(std::move(table));
  }
  workers.for_each(image.relocation_tables.size(), [&](std::size_t index, std::size_t) {
    RelocationTable &table = image.relocation_tables[index];
    if (!table.target || image.sections[table.target].allocated ||
        (for_debug_data && !image.linked())) {
      with_elf_type(image, [&]<class Elf>(Elf) { TableReader<Elf>(elf, table).read(); });
    }
  });
}

std::uint64_t site_offset(const Image &image, const RelocationTable &table, std::uint64_t entry) {
  return image.reader_at({table.section, entry * table.entry_size}).number(image.word_size);
}

SharedBytes relocated(const Image &image, SectionId section, Bytes contents) {
  const Buffer copy = allocate(contents.size());
  std::ranges::copy(contents, copy.bytes.begin());
  const bool in_place = image.table_for(section)->entry_size == 2U * image.word_size;
  for (const Relocation &relocation : image.relocations_in(section)) {
    const unsigned width = width_of(relocation.field);
    const std::uint64_t offset = relocation.site.offset();
    if (width == 0 || !relocation.symbol || offset + width > contents.size()) {
      continue;
    }
    const Place symbol = image.symbols[relocation.symbol].place;
    const std::uint64_t stored = Reader(copy.bytes, image.big_endian, offset).number(width);
    std::uint64_t value = (symbol ? image.address_of(symbol) : 0) +
                          (in_place ? stored : static_cast<std::uint64_t>(relocation.addend));
    if (relocation.kind == RelocationKind::Add) {
      value = stored + value;
    } else if (relocation.kind == RelocationKind::Subtract) {
      value = stored - value;
    }
    for (unsigned byte = 0; byte < width; ++byte) {
      copy.bytes[offset + (image.big_endian ? width - 1 - byte : byte)] =
          static_cast<std::uint8_t>(value >> (8 * byte));
    }
  }
  return {copy.bytes, copy.owner};
}

} // namespace tare::elf
