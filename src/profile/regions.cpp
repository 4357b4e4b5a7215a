#include "profile/regions.h"

namespace tare {
namespace {

bool is_copied(const Segment &segment) {
  return segment.load_address != segment.address && segment.sizes.file != 0;
}

/// Tables such as .init_array are marked writable even where a script leaves them in flash.
bool lies_in_ram(const Image &image, std::uint64_t address) {
  // Chips put their memories at least this far apart.
  constexpr unsigned memory_bits = 24;
  bool any_ram = false;
  for (const Segment &segment : image.segments) {
    if (is_copied(segment) || segment.sizes.memory > segment.sizes.file) {
      any_ram = true;
      if (segment.address >> memory_bits == address >> memory_bits) {
        return true;
      }
    }
  }
  return !any_ram;
}

} // namespace

bool is_firmware(const Image &image) {
  if (image.kind != ImageKind::Executable || image.linkage.dynamic ||
      image.section_named(".note.ABI-tag")) {
    return false;
  }
  // A kernel has a load address for everything, as it runs with virtual memory.
  // A linker may also give one to a segment that holds only the file's headers.
  const auto is_copied_data = [](const Segment &segment) {
    return is_copied(segment) && segment.offset != 0;
  };
  return (std::ranges::any_of(image.segments, is_copied_data) &&
          !std::ranges::all_of(image.segments, is_copied)) ||
         (image.cpu > Cpu::I386 && !image.linkage.executable_stack) ||
         (image.cpu == Cpu::Arm && !image.section_named(".eh_frame_hdr"));
}

Regions regions_of(const Image &image, SectionId id) {
  const Section &section = image.sections[id];
  if (!section.allocated ||
      (section.synthetic && image.has_section_headers && section.content != Content::Zeroed)) {
    return {};
  }
  const std::uint64_t size = section.counted.memory;
  if (section.bytes.empty()) {
    return {0, size};
  }
  const bool copied = section.segment && is_copied(image.segments[section.segment]);
  return {size, copied || (section.writable && lies_in_ram(image, section.address)) ? size : 0};
}

Regions regions_of(const Image &image) {
  Regions total;
  for (const SectionId id : image.sections.ids()) {
    total += regions_of(image, id);
  }
  return total;
}

} // namespace tare
