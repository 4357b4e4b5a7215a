// A bounds-checked cursor over bytes of either byte order.
#pragma once

#include "base/error.h"

#include <llvm/Support/Endian.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tare {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}
inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t *>(text.data()), text.size()};
}

class Reader {
public:
  Reader(Bytes bytes, bool big_endian, std::uint64_t offset = 0)
      : begin_(bytes.data()), at_(begin_), end_(begin_ + bytes.size()), big_endian_(big_endian) {
    skip(offset);
  }

  [[nodiscard]] std::uint64_t offset() const { return static_cast<std::uint64_t>(at_ - begin_); }
  [[nodiscard]] std::uint64_t remaining() const { return static_cast<std::uint64_t>(end_ - at_); }
  [[nodiscard]] bool done() const { return at_ == end_; }

  void skip(std::uint64_t count) {
    require(count);
    at_ += count;
  }
  void seek(std::uint64_t offset) {
    at_ = begin_;
    skip(offset);
  }
  /// Consumes `count` bytes and returns a reader that is confined to them. Offsets carry over.
  Reader take(std::uint64_t count) {
    Reader part = *this;
    skip(count);
    part.end_ = at_;
    return part;
  }
  Bytes bytes(std::uint64_t count) {
    skip(count);
    return {at_ - count, count};
  }

  std::uint8_t u8() { return fixed<std::uint8_t>(); }
  std::uint16_t u16() { return fixed<std::uint16_t>(); }
  std::uint32_t u32() { return fixed<std::uint32_t>(); }
  std::uint64_t u64() { return fixed<std::uint64_t>(); }

  std::uint64_t number(unsigned width) {
    if (width == 4) {
      return u32();
    }
    if (width == 8) {
      return u64();
    }
    const Bytes field = bytes(width);
    std::uint64_t value = 0;
    for (unsigned i = 0; i < width; ++i) {
      value = (value << 8) | field[big_endian_ ? i : width - 1 - i];
    }
    return value;
  }
  std::int64_t signed_number(unsigned width) {
    const unsigned unused = (64 - (8 * width)) % 64;
    return static_cast<std::int64_t>(number(width) << unused) >> unused;
  }

  std::uint64_t uleb() { return leb<false>(); }
  std::int64_t sleb() { return static_cast<std::int64_t>(leb<true>()); }

  std::string_view string() {
    const void *nul = done() ? nullptr : std::memchr(at_, 0, remaining());
    if (nul == nullptr) {
      throw Malformed("a string has no end");
    }
    const Bytes text(at_, static_cast<const std::uint8_t *>(nul));
    at_ += text.size() + 1;
    return as_text(text);
  }

private:
  [[noreturn, gnu::cold, gnu::noinline]] static void overrun() {
    throw Malformed("a field runs past the end of its data");
  }
  void require(std::uint64_t count) const {
    if (count > remaining()) [[unlikely]] {
      overrun();
    }
  }
  template <class Number> Number fixed() {
    skip(sizeof(Number));
    return llvm::support::endian::read<Number>(
        at_ - sizeof(Number), big_endian_ ? llvm::endianness::big : llvm::endianness::little);
  }
  template <bool Signed> std::uint64_t leb() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint8_t byte = u8();
      if (shift < 64) {
        value |= std::uint64_t{byte & 0x7fU} << shift;
      }
      if (byte < 0x80) [[likely]] {
        const bool negative = Signed && (byte & 0x40) != 0 && shift < 57;
        return negative ? value | (~std::uint64_t{0} << (shift + 7)) : value;
      }
    }
  }

  const std::uint8_t *begin_;
  const std::uint8_t *at_;
  const std::uint8_t *end_;
  bool big_endian_;
};

} // namespace tare
