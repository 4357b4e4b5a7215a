// The decoders for 32-bit Arm: A32 in arm.cpp, and Thumb in thumb.cpp.
#pragma once

#include "arch/tracer.h"

namespace tare {

std::unique_ptr<Scanner> make_arm_scanner(const Image &image);
/// The bits of an instruction that hold a part of an address.
std::uint32_t arm_address_bits(std::uint32_t word, Field field);
/// Entries of a PLT differ in size, so they are found by their first instruction.
std::vector<std::uint64_t> arm_stub_starts(Bytes stubs);

namespace arm {

constexpr Register stack_pointer = 13;
constexpr Register link_register = 14;
constexpr Register program_counter = 15;

/// `state` counts the instructions that an IT instruction still makes conditional.
Instruction decode_thumb(const Code &code, std::size_t offset, std::uint32_t &state);

/// An access at an offset from `base`, which may be the program counter, whose value is `pc`.
void access(Instruction &out, bool load, std::uint32_t held, std::uint32_t base,
            std::uint64_t offset, std::uint64_t pc, bool whole_word);

} // namespace arm
} // namespace tare
