// The contents of a section that may be compressed.
#pragma once

#include "model/image.h"

namespace tare::elf {

/// Inflates a zlib or zstd section a piece at a time. Every method throws Malformed on damage.
class Inflater {
public:
  Inflater(const Image &image, SectionId section);
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater();

  [[nodiscard]] std::uint64_t remaining() const;
  /// Fills `piece` with the next bytes. With the last of them, the checksum is checked.
  void read(std::span<std::uint8_t> piece);

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The limit on what so many stored bytes may inflate to.
std::uint64_t largest_inflated_size(std::uint64_t stored);

/// The size that `section` has once inflated. Throws Malformed.
std::uint64_t inflated_size(const Image &image, SectionId section);

/// Inflates a section whole, and applies an object's relocations. Throws Malformed.
SharedBytes section_contents(const Image &image, SectionId section);

} // namespace tare::elf
