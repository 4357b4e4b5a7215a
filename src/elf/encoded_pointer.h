// The pointer encodings (DW_EH_PE_*) that unwind and exception tables use.
#pragma once

#include "model/image.h"

namespace tare::elf {

/// Reads just the number.
std::uint64_t read_encoded(Reader &reader, std::uint8_t encoding, unsigned word_size);

/// Reads a pointer from a reader over `section`. In an object, a relocation gives the target.
/// An indirect pointer yields its slot.
Target read_pointer(const Image &image, SectionId section, Reader &reader, std::uint8_t encoding);

} // namespace tare::elf
