// Memory is tiled first, a segment at a time; then the file, where a byte that two sections
// claim counts for the first. So the totals are the segments' sizes and the file's size, whatever
// the section headers say.
#include "elf/tiling.h"

#include "base/sorted.h"

#include <llvm/Support/MathExtras.h>

namespace tare::elf {
namespace {

constexpr std::string_view padding_name = "[padding]";

/// Thread-local zeroed data is made for each thread, and takes no room in the image.
bool takes_memory(const Section &section) {
  return section.allocated && section.size != 0 &&
         !(section.thread_local_storage && section.content == Content::Zeroed);
}

bool is_fill(Bytes bytes) {
  // Linkers fill with zeros, traps or no-ops: always a pattern of at most four bytes.
  const auto first_zero = std::ranges::find(bytes, 0);
  const Bytes filled = std::all_of(first_zero, bytes.end(), [](auto byte) { return byte == 0; })
                           ? Bytes(bytes.begin(), first_zero)
                           : bytes;
  constexpr std::size_t period = 4;
  return filled.size() <= period ||
         std::ranges::equal(filled.subspan(period), filled.first(filled.size() - period));
}

Section gap_section(const Image &image, FileRange range, std::uint64_t size) {
  Section gap;
  gap.synthetic = true;
  gap.size = size;
  gap.offset = range.offset;
  if (range.size != 0) {
    gap.bytes = image.file.bytes.subspan(range.offset, range.size);
  }
  const bool fill = is_fill(gap.bytes);
  gap.name = fill ? padding_name : "[unknown]";
  gap.content = fill ? Content::Padding : Content::Unknown;
  if (as_text(gap.bytes).ends_with("~Module signature appended~\n")) {
    gap.name = "[module signature]";
    gap.content = Content::Headers;
  }
  return gap;
}

/// Without section headers, a segment's permissions are all that tells what its bytes are.
void describe_bare_gap(Section &gap, const Segment &segment) {
  gap.writable = segment.writable;
  if (gap.bytes.empty()) {
    gap.name = "[zeroed]";
    gap.content = Content::Zeroed;
  } else if (gap.content == Content::Padding && gap.size < 64) {
    return;
  } else if (segment.executable) {
    gap.name = "[code]";
    gap.content = Content::Code;
  } else {
    gap.name = segment.writable ? "[data]" : "[constants]";
    gap.content = segment.writable ? Content::Data : Content::Constants;
  }
}

void add_memory_gap(ElfFile &elf, SegmentId id, std::uint64_t start, std::uint64_t end) {
  const Segment &segment = elf.image.segments[id];
  const std::uint64_t file_end = std::clamp(segment.sizes.file, start, end);
  for (const auto &[from, to] : {std::pair(start, file_end), std::pair(file_end, end)}) {
    if (from == to) {
      continue;
    }
    const std::uint64_t in_file = from < segment.sizes.file ? to - from : 0;
    Section gap = gap_section(elf.image, {segment.offset + from, in_file}, to - from);
    if (!elf.image.has_section_headers) {
      describe_bare_gap(gap, segment);
    }
    gap.allocated = true;
    gap.address = segment.address + from;
    gap.segment = id;
    gap.counted = {in_file, gap.size};
    elf.add_section(gap);
  }
}

void tile_segment(ElfFile &elf, SegmentId id, std::span<const SectionId> by_address) {
  auto &sections = elf.image.sections;
  const Segment &segment = elf.image.segments[id];
  const auto address = [&](SectionId section) { return sections[section].address; };
  std::uint64_t covered = 0;
  for (auto at = std::ranges::lower_bound(by_address, segment.address, {}, address);
       at != by_address.end() && address(*at) - segment.address < segment.sizes.memory; ++at) {
    const std::uint64_t start = address(*at) - segment.address;
    // Overlays share addresses; the file offset tells which segment a section is in.
    const bool elsewhere = !sections[*at].bytes.empty() && segment.sizes.file != 0 &&
                           sections[*at].offset != segment.offset + start;
    if (sections[*at].segment || elsewhere || start < covered) {
      continue;
    }
    add_memory_gap(elf, id, covered, start);
    Section &section = sections[*at];
    section.segment = id;
    section.counted.memory = std::min(section.size, segment.sizes.memory - start);
    if (section.bytes.empty() && start < segment.sizes.file) {
      // Zeroed data that is followed by initialised data is stored after all.
      section.offset = segment.offset + start;
      section.counted.file = std::min(section.size, segment.sizes.file - start);
    }
    covered = start + section.counted.memory;
  }
  add_memory_gap(elf, id, covered, segment.sizes.memory);
}

/// Headers are loaded when a segment happens to hold them.
void add_header(ElfFile &elf, const NamedRange &header) {
  Section section;
  section.name = header.name;
  section.synthetic = true;
  section.offset = header.range.offset;
  section.size = header.range.size;
  section.bytes = elf.image.file.bytes.subspan(section.offset, section.size);
  for (const Segment &segment : elf.image.segments) {
    if (section.offset >= segment.offset && section.offset - segment.offset < segment.sizes.file) {
      section.allocated = true;
      section.address = segment.address + (section.offset - segment.offset);
      break;
    }
  }
  elf.add_section(section);
}

std::vector<SectionId> sections_where(const Image &image, auto test, auto key) {
  std::vector<SectionId> ids;
  for (const SectionId id : image.sections.ids()) {
    if (test(image.sections[id])) {
      ids.push_back(id);
    }
  }
  sort_by(ids, [&](SectionId id) { return image.sections[id].*key; });
  return ids;
}

void tile_memory(ElfFile &elf) {
  Image &image = elf.image;
  if (image.linked()) {
    const auto by_address = sections_where(image, takes_memory, &Section::address);
    for (const SegmentId id : image.segments.ids()) {
      tile_segment(elf, id, by_address);
    }
    return;
  }
  std::uint64_t address = 0x1000;
  for (Section &section : image.sections) {
    if (section.allocated) {
      section.address = address;
      section.counted.memory = section.size;
      address = llvm::alignTo(address + section.size + 1, 16);
    }
  }
}

void tile_file(ElfFile &elf) {
  Image &image = elf.image;
  const auto add_gap = [&](std::uint64_t start, std::uint64_t end) {
    if (start < end) {
      Section gap = gap_section(image, {start, end - start}, end - start);
      gap.counted.file = gap.size;
      elf.add_section(gap);
    }
  };
  const auto in_file = [](const Section &section) { return section.counted.file != 0; };
  std::uint64_t covered = 0;
  for (const SectionId id : sections_where(image, in_file, &Section::offset)) {
    const std::uint64_t start = image.sections[id].offset;
    if (start < covered) {
      image.sections[id].counted.file = 0;
      continue;
    }
    add_gap(covered, start);
    covered = start + image.sections[id].counted.file;
  }
  add_gap(covered, image.file.bytes.size());
}

} // namespace

void tile(ElfFile &elf, const std::vector<NamedRange> &headers) {
  Image &image = elf.image;
  for (const NamedRange &header : headers) {
    if (header.range.size != 0) {
      add_header(elf, header);
    }
  }
  for (Section &section : image.sections) {
    section.counted.file = section.bytes.size();
  }
  tile_memory(elf);
  tile_file(elf);

  const auto has_address = [&](const Section &section) {
    return image.linked() ? takes_memory(section) : section.allocated && section.size != 0;
  };
  for (const SectionId id : sections_where(image, has_address, &Section::address)) {
    image.by_address.emplace_back(image.sections[id].address, id);
  }
}

} // namespace tare::elf
