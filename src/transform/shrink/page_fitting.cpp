#include "transform/shrink/page_fitting.h"

#include <llvm/Support/MathExtras.h>

namespace tare {

std::optional<Words> choose_sections_after_code(const Image &image) {
  // The loader finds each of these through a pointer, so their order is free.
  constexpr std::array movable_names{".gnu.hash", ".dynsym",           ".dynstr",
                                     ".rodata",   ".gcc_except_table", ".eh_frame"};
  // One more program header, and the alignment of the sections that stay.
  constexpr std::uint64_t reserved_size = 96;
  const auto code = std::ranges::find_if(image.segments, &Segment::executable);
  if (code == image.segments.end() || code == image.segments.begin()) {
    return std::nullopt;
  }
  std::uint64_t current_padding = image.segments.back().offset + image.segments.back().sizes.file;
  for (const Segment &segment : image.segments) {
    current_padding -= std::min(current_padding, segment.sizes.file);
  }
  const auto get_padding = [&](std::uint64_t size) {
    return llvm::alignTo(size, code->alignment) - size;
  };
  std::pair<std::uint64_t, Words> best{current_padding, {}};
  for (unsigned subset = 0; subset < 1U << movable_names.size(); ++subset) {
    std::uint64_t size_before_code = image.segments.front().sizes.file + reserved_size;
    Words names;
    for (std::size_t index = 0; index < movable_names.size(); ++index) {
      if (const SectionId id = image.section_named(movable_names[index]);
          id && (subset >> index & 1U) != 0) {
        size_before_code -= std::min(size_before_code, image.sections[id].size);
        names.emplace_back(movable_names[index]);
      }
    }
    best = std::min(
        best,
        {reserved_size + get_padding(size_before_code) + get_padding(code->sizes.file), names});
  }
  return best.first < current_padding ? std::optional(best.second) : std::nullopt;
}

} // namespace tare
