#include "fuzzing.h"

#include "base/scratch.h"
#include "elf/elf_file.h"

#include <fstream>

namespace tare::fuzz {

void write_every_format(const Report &report) {
  for (const Format format : {Format::Text, Format::Json, Format::Csv, Format::Markdown}) {
    write_report(report, format, {.shorten_names = true}, llvm::nulls());
  }
}

std::string file_with(Bytes bytes) {
  static const Scratch scratch(fs::current_path());
  std::string path = scratch.path() + "/input";
  std::ofstream(path, std::ios::binary) << as_text(bytes);
  std::error_code exists;
  fs::create_symlink(path, path + ".dwp", exists);
  return path;
}

bool mutate_a_section(std::span<std::uint8_t> file, unsigned seed,
                      bool (*wanted)(std::string_view name)) try {
  std::vector<std::span<std::uint8_t>> sections;
  for (const Section &section : elf::open_elf({file, nullptr}).image.sections) {
    if (!section.bytes.empty() && section.content != Content::Padding && wanted(section.name)) {
      sections.push_back(file.subspan(section.bytes.data() - file.data(), section.bytes.size()));
    }
  }
  if (sections.empty()) {
    return false;
  }
  const std::span<std::uint8_t> section = sections[seed % sections.size()];
  LLVMFuzzerMutate(section.data(), section.size(), section.size());
  return true;
} catch (const Malformed &) {
  return false;
}

} // namespace tare::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) try {
  tare::fuzz::try_input({data, size});
  return 0;
} catch (const tare::Error &) {
  return 0;
}
