// The decoder for RV32 and RV64, with compressed instructions.
#pragma once

#include "arch/scanner.h"

namespace tare {

std::unique_ptr<Scanner> make_riscv_scanner(const Image &image);
/// The bits of an instruction that hold a part of an address.
std::uint32_t riscv_address_bits(std::uint32_t word);

} // namespace tare
