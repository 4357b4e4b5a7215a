#include "build/measure.h"

#include "build/stripping.h"
#include "elf/debug_file.h"

namespace tare {

std::uint64_t loaded_bytes_of(const Image &image) {
  std::uint64_t bytes = 0;
  for (const Section &section : image.sections) {
    if (section.allocated && !section.synthetic && (section.segment || image.segments.empty())) {
      bytes += section.bytes.size();
    }
  }
  return bytes;
}

BuiltSize size_of_built(const std::string &path, const Step &link, Replay &replay) {
  const bool is_object = is_partial_link(link);
  const Image image =
      elf::open_elf_at(is_object ? path : Stripper(link, replay, path).stripped(path).path).image;
  BuiltSize size{image.sizes(), loaded_bytes_of(image)};
  // An object has debug info and symbols that no program would keep.
  size.sizes.file = is_object ? size.loaded_bytes : size.sizes.file;
  return size;
}

} // namespace tare
