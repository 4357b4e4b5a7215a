// The two values that every table is made of: where a byte is, and how large a thing is.
#pragma once

#include "base/ids.h"

#include <algorithm>
#include <cstdint>

namespace tare {

using SectionId = Id<struct Section>;

/// A section and an offset in it, so that objects work like linked files. Section 0 is nowhere.
class Place {
public:
  static constexpr unsigned offset_bits = 40;
  static constexpr std::uint64_t max_offset = (std::uint64_t{1} << offset_bits) - 1;
  static constexpr std::uint64_t max_sections = (std::uint64_t{1} << (64 - offset_bits)) - 1;

  constexpr Place() = default;
  constexpr Place(SectionId section, std::uint64_t offset)
      : bits_((std::uint64_t{section.value} << offset_bits) | (offset & max_offset)) {}

  [[nodiscard]] constexpr SectionId section() const { return SectionId(bits_ >> offset_bits); }
  [[nodiscard]] constexpr std::uint64_t offset() const { return bits_ & max_offset; }
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  constexpr explicit operator bool() const { return bits_ > max_offset; }
  constexpr auto operator<=>(const Place &) const = default;
  constexpr Place operator+(std::uint64_t bytes) const { return {section(), offset() + bytes}; }
  /// For a size that comes from the file, and may be anything.
  [[nodiscard]] constexpr Place plus_at_most(std::uint64_t bytes) const {
    return *this + std::min(bytes, max_offset - offset());
  }
  constexpr std::uint64_t operator-(Place earlier) const { return bits_ - earlier.bits_; }

private:
  std::uint64_t bits_ = 0;
};

struct Sizes {
  std::uint64_t file = 0;   ///< Space on disk.
  std::uint64_t memory = 0; ///< Space when loaded, zeroed data included.

  Sizes &operator+=(Sizes more) {
    file += more.file;
    memory += more.memory;
    return *this;
  }
  Sizes &operator-=(Sizes less) {
    file -= less.file;
    memory -= less.memory;
    return *this;
  }
  friend Sizes operator+(Sizes left, Sizes right) { return left += right; }
  friend Sizes operator-(Sizes left, Sizes right) { return left -= right; }
  auto operator<=>(const Sizes &) const = default;
};

} // namespace tare
