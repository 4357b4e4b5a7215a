#include "elf/inflate.h"

#include "elf/relocations.h"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <llvm/BinaryFormat/ELF.h>
#include <zstd.h>

namespace tare::elf {
namespace {

// Deflate cannot do better than 1032 to 1, and real debug info stays below 50 to 1.
constexpr std::uint64_t max_ratio = 1100;

struct Compressed {
  std::uint32_t method = llvm::ELF::ELFCOMPRESS_ZLIB;
  std::uint64_t size = 0;
  Bytes stream;
};

Compressed read_header(const Image &image, const Section &section) {
  Compressed compressed;
  const bool gnu_form = section.name.starts_with(".zdebug");
  Reader header(section.bytes, gnu_form || image.big_endian);
  if (gnu_form) {
    header.skip(4);
    compressed.size = header.u64();
  } else {
    compressed.method = header.u32();
    header.seek(image.word_size);
    compressed.size = header.number(image.word_size);
    header.skip(image.word_size);
  }
  compressed.stream = header.bytes(header.remaining());
  if (compressed.size > largest_inflated_size(compressed.stream.size())) {
    throw Malformed(
        fmt::format("{} claims to inflate to {} bytes, over the limit of {} times its size",
                    section.name, compressed.size, max_ratio));
  }
  return compressed;
}

} // namespace

std::uint64_t largest_inflated_size(std::uint64_t stored) {
  return std::max<std::uint64_t>(stored * max_ratio, 1 << 20);
}

struct Inflater::State {
  const Image &image;
  const Section &section;
  Compressed rest; ///< What is still to be read, and to be produced.
  const std::uint8_t *released = rest.stream.data();
  std::unique_ptr<inflate_state> zlib;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx *)> zstd{nullptr, ZSTD_freeDCtx};
  bool ended = false;

  /// Returns how many bytes it wrote.
  std::size_t step(std::span<std::uint8_t> piece) {
    // The zlib decoder counts in 32 bits, and short steps let the input be released as it goes.
    constexpr std::size_t longest_step = 8 << 20;
    ZSTD_inBuffer in{rest.stream.data(), std::min(rest.stream.size(), longest_step), 0};
    ZSTD_outBuffer out{piece.data(), std::min(piece.size(), longest_step), 0};
    bool failed = !zlib && !zstd;
    if (zstd) {
      const std::size_t result = ZSTD_decompressStream(zstd.get(), &out, &in);
      failed = ZSTD_isError(result) != 0;
      ended = result == 0;
    } else if (zlib) {
      zlib->next_in = const_cast<std::uint8_t *>(rest.stream.data());
      zlib->avail_in = static_cast<std::uint32_t>(in.size);
      zlib->next_out = piece.data();
      zlib->avail_out = static_cast<std::uint32_t>(out.size);
      failed = isal_inflate(zlib.get()) != ISAL_DECOMP_OK;
      ended = zlib->block_state == ISAL_BLOCK_FINISH;
      in.pos = in.size - zlib->avail_in;
      out.pos = out.size - zlib->avail_out;
    }
    if (failed || (in.pos == 0 && out.pos == 0 && !(ended && rest.size == 0)) ||
        out.pos > rest.size) {
      throw Malformed(fmt::format("{} cannot be inflated", section.name));
    }
    rest.stream = rest.stream.subspan(in.pos);
    rest.size -= out.pos;
    if (const Bytes done(released, rest.stream.data()); done.size() >= longest_step) {
      release_pages(image.file, done);
      released = rest.stream.data();
    }
    return out.pos;
  }
};

Inflater::Inflater(const Image &image, SectionId section)
    : state_(std::make_unique<State>(
          State{image, image.sections[section], read_header(image, image.sections[section])})) {
  if (state_->rest.method == llvm::ELF::ELFCOMPRESS_ZSTD) {
    state_->zstd.reset(ZSTD_createDCtx());
  } else if (state_->rest.method == llvm::ELF::ELFCOMPRESS_ZLIB) {
    state_->zlib = std::make_unique_for_overwrite<inflate_state>();
    isal_inflate_init(state_->zlib.get());
    state_->zlib->crc_flag = ISAL_ZLIB;
  }
}

Inflater::~Inflater() = default;

std::uint64_t Inflater::remaining() const { return state_->rest.size; }

void Inflater::read(std::span<std::uint8_t> piece) {
  while (!piece.empty()) {
    piece = piece.subspan(state_->step(piece));
  }
  for (std::array<std::uint8_t, 1> spare{}; remaining() == 0 && !state_->ended;) {
    state_->step(spare);
  }
}

std::uint64_t inflated_size(const Image &image, SectionId section) {
  const Section &stored = image.sections[section];
  return stored.compressed ? read_header(image, stored).size : stored.bytes.size();
}

SharedBytes section_contents(const Image &image, SectionId section) {
  const Section &stored = image.sections[section];
  SharedBytes contents{stored.bytes, nullptr};
  if (stored.compressed) {
    Inflater inflater(image, section);
    const Buffer buffer = allocate(inflater.remaining());
    inflater.read(buffer.bytes);
    contents = {buffer.bytes, buffer.owner};
  }
  if (image.linked() || image.relocations_in(section).empty()) {
    return contents;
  }
  return relocated(image, section, contents.bytes);
}

} // namespace tare::elf
