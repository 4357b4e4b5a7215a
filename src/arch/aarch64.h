// The decoder for AArch64.
#pragma once

#include "arch/scanner.h"

namespace tare {

std::unique_ptr<Scanner> make_aarch64_scanner(const Image &image);
/// The bits of an instruction that hold a part of an address.
std::uint32_t aarch64_address_bits(std::uint32_t word);

} // namespace tare
