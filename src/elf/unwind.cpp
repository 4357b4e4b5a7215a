#include "elf/unwind.h"

#include "base/sorted.h"
#include "elf/encoded_pointer.h"

#include <fmt/core.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/MathExtras.h>

namespace tare::elf {
namespace {

using namespace llvm::dwarf;

/// What a common information entry (CIE) says about the entries that use it.
struct Common {
  std::uint8_t function_encoding = DW_EH_PE_absptr;
  std::uint8_t table_encoding = DW_EH_PE_omit;
  bool augmented = false;
  Target personality;
};

Common read_common(const Image &image, SectionId section, Reader record) {
  Common common;
  const std::uint8_t version = record.u8();
  const std::string_view augmentation = record.string();
  if (!augmentation.starts_with('z')) {
    return common;
  }
  common.augmented = true;
  record.skip(version >= 4 ? 2 : 0);
  record.uleb();
  record.sleb();
  if (version == 1) {
    record.u8();
  } else {
    record.uleb();
  }
  record.uleb();
  for (const char letter : augmentation.substr(1)) {
    if (letter == 'R') {
      common.function_encoding = record.u8();
    } else if (letter == 'L') {
      common.table_encoding = record.u8();
    } else if (letter == 'P') {
      const std::uint8_t encoding = record.u8();
      common.personality = read_pointer(image, section, record, encoding);
    }
  }
  return common;
}

void read_frames(Image &image, SectionId section) {
  llvm::DenseMap<std::uint64_t, Common> commons;
  for (Reader frames = image.reader_at({section, 0}); frames.remaining() >= 4;) {
    const std::uint64_t start = frames.offset();
    std::uint64_t length = frames.u32();
    if (length == 0) {
      continue;
    }
    if (length == DW_LENGTH_DWARF64) {
      length = frames.u64();
    }
    Reader record = frames.take(length);
    const std::uint64_t link_offset = record.offset();
    const std::uint32_t link = record.u32();
    if (link == 0) {
      commons[start] = read_common(image, section, record);
      continue;
    }
    const auto found = link <= link_offset ? commons.find(link_offset - link) : commons.end();
    if (found == commons.end()) {
      throw Malformed("an entry has no common part");
    }
    const Common &common = found->second;
    UnwindEntry entry;
    entry.entry = {section, start};
    entry.entry_size = static_cast<std::uint32_t>(frames.offset() - start);
    entry.function = read_pointer(image, section, record, common.function_encoding).place;
    entry.function_size = read_encoded(record, common.function_encoding, image.word_size);
    entry.personality = common.personality;
    if (common.augmented && record.uleb() != 0 && common.table_encoding != DW_EH_PE_omit) {
      entry.exception_table = read_pointer(image, section, record, common.table_encoding).place;
    }
    if (entry.function) {
      image.unwind.push_back(entry);
    }
  }
}

/// The index is sorted by function, like `image.unwind`, so the two are walked in step.
void read_frame_index(Image &image, SectionId section) {
  Reader index = image.reader_at({section, 1});
  const std::uint8_t frames_encoding = index.u8();
  const std::uint8_t count_encoding = index.u8();
  const std::uint8_t row_encoding = index.u8();
  if (count_encoding == DW_EH_PE_omit || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return;
  }
  read_encoded(index, frames_encoding, image.word_size);
  read_encoded(index, count_encoding, image.word_size);
  auto entry = image.unwind.begin();
  while (index.remaining() >= unwind_index_entry_size) {
    const Place row(section, index.offset());
    const Place function = read_pointer(image, section, index, row_encoding).place;
    index.skip(4);
    if (entry == image.unwind.end() || entry->function != function) {
      entry = std::ranges::lower_bound(image.unwind, function, {}, &UnwindEntry::function);
    }
    if (entry != image.unwind.end() && entry->function == function) {
      entry++->index_entry = row;
    }
  }
}

/// Reads Arm's 31-bit offset. A set top bit means that the word holds unwind codes instead.
Target read_arm_offset(const Image &image, Place site) {
  if (!image.linked()) {
    Target target;
    for (const Relocation &relocation : std::ranges::equal_range(
             image.relocations_in(site.section()), site, {}, &Relocation::site)) {
      target = relocation.type == abi::R_ARM_PREL31 ? image.target_of(relocation) : target;
    }
    return target;
  }
  const std::uint32_t word = image.reader_at(site).u32();
  constexpr std::uint32_t cannot_unwind = 1;
  if (word == cannot_unwind || (word >> 31) != 0) {
    return {};
  }
  const std::uint64_t address = image.address_of(site) + llvm::SignExtend64<31>(word);
  return {image.place_at(address & 0xfffffffe), {}};
}

void read_arm_index(Image &image, SectionId section) {
  constexpr std::uint32_t row = 8;
  for (Place at(section, 0); at.offset() + row <= image.sections[section].bytes.size();
       at = at + row) {
    UnwindEntry entry;
    entry.entry = at;
    entry.entry_size = row;
    entry.function = read_arm_offset(image, at).place;
    entry.exception_table = read_arm_offset(image, at + 4).place;
    if (image.bytes_at(entry.exception_table, 4).size() == 4) {
      entry.personality = read_arm_offset(image, entry.exception_table);
    }
    if (entry.function) {
      image.unwind.push_back(entry);
    }
  }
}

/// Arm puts a personality routine and unwind codes before the table. False if no table follows.
bool skip_arm_prefix(Reader &table) {
  if ((table.u32() >> 31) != 0) {
    return false;
  }
  table.skip(4 * std::uint64_t{table.u32() >> 24});
  return table.remaining() >= 4;
}

/// How many types there are is only told by the highest index that an action uses.
std::uint64_t count_types(Reader table, std::uint64_t types_end, unsigned word_size) {
  const std::uint8_t encoding = table.u8();
  Reader sites = table.take(table.uleb());
  const std::uint64_t actions = table.offset();
  std::uint64_t last_action = 0;
  while (!sites.done()) {
    for (int field = 0; field < 3; ++field) {
      read_encoded(sites, encoding, word_size);
    }
    last_action = std::max(last_action, sites.uleb());
  }
  // Actions only link backwards, so every one in use lies at or before the last one named.
  std::uint64_t count = 0;
  while (table.offset() < actions + last_action) {
    const std::int64_t filter = table.sleb();
    table.sleb();
    if (filter >= 0) {
      count = std::max(count, static_cast<std::uint64_t>(filter));
      continue;
    }
    Reader allowed = table;
    allowed.seek(types_end + static_cast<std::uint64_t>(-(filter + 1)));
    while (const std::uint64_t index = allowed.uleb()) {
      count = std::max(count, index);
    }
  }
  return count;
}

} // namespace

void read_unwind(ElfFile &elf) {
  Image &image = elf.image;
  const auto read = [&](SectionId section, auto reader) {
    try {
      if (!image.sections[section].bytes.empty()) {
        reader(image, section);
      }
    } catch (const Malformed &damage) {
      elf.warnings.push_back(
          fmt::format("{} is damaged: {}", image.sections[section].name, damage.what()));
    }
  };
  for (const SectionId id : image.sections.ids()) {
    if (image.sections[id].name == ".eh_frame") {
      read(id, read_frames);
    } else if (image.cpu == Cpu::Arm && elf.headers[id].type == abi::SHT_ARM_EXIDX) {
      read(id, read_arm_index);
    }
  }
  sort_by(image.unwind, &UnwindEntry::function);
  if (const SectionId index = image.linked() ? image.section_named(".eh_frame_hdr") : SectionId()) {
    read(index, read_frame_index);
  }
}

std::vector<CaughtType> caught_types(const Image &image, Place start, std::uint64_t size) {
  Reader table = image.reader_at(start).take(size);
  if (image.cpu == Cpu::Arm && !skip_arm_prefix(table)) {
    return {};
  }
  if (const std::uint8_t encoding = table.u8(); encoding != DW_EH_PE_omit) {
    read_encoded(table, encoding, image.word_size);
  }
  std::uint8_t encoding = table.u8();
  if (encoding == DW_EH_PE_omit) {
    return {};
  }
  if (image.cpu == Cpu::Arm) {
    // The entries are R_ARM_TARGET2 whatever the header says: relative to the site on every
    // GNU platform, reaching either the type or its slot.
    encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
  }
  const std::uint64_t distance = table.uleb();
  const std::uint64_t types_end = table.offset() + distance;
  const bool wide = (encoding & 7) == DW_EH_PE_udata8 ||
                    ((encoding & 7) == DW_EH_PE_absptr && image.word_size == 8);
  const std::uint64_t count = count_types(table, types_end, image.word_size);
  if (count > size) {
    throw Malformed("an exception table names more types than it has room for");
  }
  std::vector<CaughtType> types;
  table.seek(types_end - (count * (wide ? 8 : 4)));
  while (table.offset() < types_end) {
    const Place site(start.section(), table.offset());
    if (const Target type = read_pointer(image, start.section(), table, encoding)) {
      types.push_back({site, wide ? Field::Bits64 : Field::Bits32, type});
    }
  }
  return types;
}

} // namespace tare::elf
