// What each CPU's relocation types mean, from its psABI.
#pragma once

#include "model/image.h"

namespace tare::elf {

struct RelocationMeaning {
  RelocationKind kind = RelocationKind::Ignored;
  Field field = Field::None;
};

/// A type that is not listed is taken to reach its symbol in some way.
RelocationMeaning meaning_of(const Image &image, std::uint32_t type);

/// The addend that a REL table leaves in the bytes at the site.
std::int64_t stored_addend(const Image &image, const Relocation &relocation);

/// In a linked file the bytes hold the linker's result. Works the addend back out of that, or makes
/// the relocation Ignored where it cannot and the addend matters.
void recover_addend(const Image &image, Relocation &relocation);

} // namespace tare::elf
