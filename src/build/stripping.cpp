#include "build/stripping.h"

#include "elf/debug_file.h"

#include <fmt/core.h>

namespace tare {

Stripper::Stripper(const Step &link, Replay &replay, const std::string &sample) : replay_(replay) {
  // A linker cannot be asked, but its objcopy has the same target in front of its name.
  const std::string sibling = link.tool.substr(0, link.tool.rfind("ld")) + "objcopy";
  std::string cause;
  for (const std::string &tool : {is_file(sibling) ? sibling : replay.companion(link, "objcopy"),
                                  replay.companion(link, "llvm-objcopy")}) {
    tool_ = tool;
    const Built built = stripped(sample);
    if (built) {
      return;
    }
    cause = cause.empty() ? built.outcome.cause() : cause;
  }
  throw Error(fmt::format("{} cannot be stripped: {}", short_path(link.output), cause),
              Exit::Refused);
}

Built Stripper::copy(const std::string &path, const std::string &option) const {
  const Words command{tool_, option, path};
  return replay_.run_tool(command, path,
                          [&](const std::string &output) { return command + Words{output}; });
}

std::string Stripper::without_section_headers(const std::string &path) const {
  const Image image = elf::open_elf_at(path).image;
  std::string bytes(as_text(image.file.bytes));
  elf::with_elf_type(image, [&]<class Elf>(Elf) {
    typename Elf::Ehdr header = elf::Records<typename Elf::Ehdr>(image.file.bytes)[0];
    std::uint64_t end = header.e_phoff + (std::uint64_t{header.e_phnum} * header.e_phentsize);
    for (const Segment &segment : image.segments) {
      end = std::max(end, segment.sizes.file == 0 ? 0 : segment.offset + segment.sizes.file);
    }
    header.e_shoff = 0;
    header.e_shentsize = 0;
    header.e_shnum = 0;
    header.e_shstrndx = 0;
    bytes.resize(end);
    std::memcpy(bytes.data(), &header, sizeof header);
  });
  return replay_.scratch().write(path, bytes);
}

} // namespace tare
