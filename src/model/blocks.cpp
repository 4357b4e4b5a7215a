#include "model/blocks.h"

#include <array>

namespace tare {

std::string_view describe(Evidence evidence) {
  static constexpr auto words = std::to_array<std::string_view>({
      "none",
      "section or header table",
      "alignment fill",
      "symbol table",
      "dynamic symbol table",
      "symbol without a size",
      "bounds from unwind data",
      "only user",
      "several users",
      "text with no known user",
      "forwards to it",
      "its exception table",
      "its unwind entry",
      "its relocation",
      "its relative relocation",
      "its symbol entry",
      "its symbol name",
      "debug info of the unit",
      "estimated share of compressed debug info",
  });
  return words[static_cast<std::size_t>(evidence)];
}

BlockIndex::BlockIndex(const Image &image, const Blocks &blocks)
    : sections_(image.sections.size()) {
  extents_.reserve(blocks.size());
  for (const BlockId id : blocks.ids()) {
    const Block &block = blocks[id];
    extents_.push_back({block.start.offset(), block.start.offset() + block.size});
    if (block.start) {
      IdRange<BlockId> &range = sections_[block.start.section()].blocks;
      range = {range.size() == 0 ? id : range.first, id.next()};
    }
  }
  for (SectionIndex &section : sections_) {
    if (section.blocks.size() == 0) {
      continue;
    }
    const std::uint32_t last = section.blocks.last.value - 1;
    section.shift =
        static_cast<unsigned>(std::bit_width(extents_[last].end / (2 * section.blocks.size())));
    section.first_bucket = static_cast<std::uint32_t>(buckets_.size());
    section.bucket_count = static_cast<std::uint32_t>((extents_[last].end >> section.shift) + 1);
    std::uint32_t block = section.blocks.first.value;
    for (std::uint64_t bucket = 0; bucket <= section.bucket_count; ++bucket) {
      while (block < last && extents_[block].end <= bucket << section.shift) {
        ++block;
      }
      buckets_.push_back(block);
    }
  }
}

BlockId BlockIndex::at(Place place) const {
  const SectionIndex &section = sections_[place.section()];
  const std::uint64_t offset = place.offset();
  if (offset >> section.shift >= section.bucket_count) {
    return {};
  }
  const std::uint32_t *bucket = &buckets_[section.first_bucket + (offset >> section.shift)];
  const Extent *found = std::ranges::upper_bound(&extents_[bucket[0]], &extents_[bucket[1]], offset,
                                                 {}, &Extent::end);
  return offset >= found->start && offset < found->end ? BlockId(found - extents_.data())
                                                       : BlockId();
}

} // namespace tare
