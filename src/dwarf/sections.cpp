#include "dwarf/sections.h"

#include "elf/debug_file.h"
#include "elf/inflate.h"

namespace tare::dwarf {

Sections::Sections(const Image &image, const Sections *supplementary, std::string_view suffix)
    : image_(image), supplementary_(supplementary) {
  static constexpr std::array<std::string_view, static_cast<std::size_t>(Part::Count)> names{
      "info",   "abbrev",   "str", "line_str", "str_offsets", "addr",   "line",
      "ranges", "rnglists", "loc", "loclists", "macro",       "macinfo"};
  for (std::size_t part = 0; part < names.size(); ++part) {
    slots_[part].id = elf::debug_section(image, std::string(names[part]).append(suffix));
  }
}

void Sections::prefetch(Part part) const {
  Slot &slot = slots_[static_cast<std::size_t>(part)];
  std::call_once(slot.once, [&] {
    try {
      slot.contents = slot.id ? elf::section_contents(image_, slot.id) : SharedBytes();
    } catch (const Malformed &damage) {
      // Remembered, so that every unit does not inflate it again.
      slot.damage = damage.what();
    }
  });
}

Bytes Sections::contents(Part part) const {
  prefetch(part);
  const Slot &slot = slots_[static_cast<std::size_t>(part)];
  if (!slot.damage.empty()) {
    throw Malformed(slot.damage);
  }
  return slot.contents.bytes;
}

} // namespace tare::dwarf
