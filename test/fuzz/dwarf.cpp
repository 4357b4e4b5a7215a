// Debug info: compressed sections, units, ranges, line tables, split units and packages.
#include "fuzzing.h"

#include "profile/profile.h"

namespace tare::fuzz {

void try_input(Bytes bytes) {
  if (!elf::is_elf(bytes)) {
    return;
  }
  // The padding of the ELF identification chooses whether every entry is visited.
  const bool claims = bytes.size() > 15 && bytes[15] % 2 == 1;
  const Needs needs{true, Reach::Literals, {true, true, true, claims, true}};
  const elf::Member member{file_with(bytes), "", 0, {bytes, nullptr}};
  const Profile profile =
      make_profile(open_member(member, DebugFiles({}, {}), needs), needs, Workers(1));
  Sizes sum;
  profile.atoms.for_each(profile.image, [&](const Atom &atom) {
    sum += profile.image.section_of(atom.start).sizes_of(atom.start.offset(), atom.size);
  });
  require(sum.file == bytes.size());
}

} // namespace tare::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  const bool changed = tare::fuzz::mutate_a_section({data, size}, seed, [](std::string_view name) {
    return name.find("debug") != std::string_view::npos;
  });
  return changed ? size : LLVMFuzzerMutate(data, size, room);
}
