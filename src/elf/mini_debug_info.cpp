#include "elf/mini_debug_info.h"

#include "elf/inflate.h"
#include "elf/input.h"

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <lzma.h>

namespace tare::elf {
namespace {

SharedBytes inflate_xz(Bytes packed) {
  // The strongest of xz's presets takes 65 MiB to read.
  constexpr std::uint64_t most_memory = 256 << 20;
  lzma_stream stream{};
  const auto end = llvm::make_scope_exit([&] { lzma_end(&stream); });
  lzma_ret status = lzma_stream_decoder(&stream, most_memory, 0);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>();
  while (status == LZMA_OK && stream.total_out <= largest_inflated_size(packed.size())) {
    bytes->resize(stream.total_out + (4 * packed.size()));
    stream.next_out = bytes->data() + stream.total_out;
    stream.avail_out = bytes->size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  if (status != LZMA_STREAM_END) {
    throw Malformed(status == LZMA_OK ? "it inflates to more than the limit"
                                      : "it cannot be inflated");
  }
  return {Bytes(*bytes).first(stream.total_out), bytes};
}

} // namespace

std::optional<ElfFile> open_mini_debug_info(const Image &image,
                                            std::vector<std::string> &warnings) try {
  const SectionId id = image.section_named(".gnu_debugdata");
  if (!id) {
    return std::nullopt;
  }
  SharedBytes contents = inflate_xz(image.sections[id].bytes);
  if (!is_elf(contents.bytes)) {
    throw Malformed("it is not ELF");
  }
  ElfFile file = open_elf(std::move(contents));
  if (!same_kind(image, file.image)) {
    throw Malformed("it is for another CPU");
  }
  file.image.path = image.path;
  file.has_only_some_symbols = true;
  return file;
} catch (const Malformed &damage) {
  warnings.push_back(fmt::format("ignored .gnu_debugdata: {}", damage.what()));
  return std::nullopt;
}

} // namespace tare::elf
