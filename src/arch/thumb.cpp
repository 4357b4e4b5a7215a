#include "arch/arm.h"

namespace tare::arm {
namespace {

using Effect = Instruction::Effect;
using Flow = Instruction::Flow;

/// The program counter as literal loads see it.
std::uint64_t aligned_pc(const Instruction &instruction) {
  return (instruction.address + 4) & ~std::uint64_t{3};
}

void set_index(Instruction &out, std::uint32_t result, std::uint32_t base, std::uint32_t index) {
  out.set(Effect::Index, result, base, 0);
  out.index = static_cast<Register>(index);
}

void decode_high_registers(Instruction &out, std::uint32_t half) {
  const std::uint32_t result = (bit(half, 7) << 3) | bits(half, 2, 0);
  const std::uint32_t other = bits(half, 6, 3);
  switch (bits(half, 9, 8)) {
  case 0:
    other == program_counter ? out.set(Effect::AddOwnAddress, result, result, out.address + 4)
                             : set_index(out, result, result, other);
    break;
  case 2:
    out.set(Effect::Copy, result, other, 0);
    out.flow = result == other ? Flow::Padding : Flow::Next;
    break;
  case 3:
    // `bx pc` goes on in A32 at the next word.
    out.flow = bit(half, 7) != 0          ? Flow::Call
               : other == link_register   ? Flow::Return
               : other == program_counter ? Flow::Next
                                          : Flow::Switch;
    break;
  default:
    break;
  }
}

void decode_miscellaneous(Instruction &out, std::uint32_t half, std::uint32_t &state) {
  const std::uint32_t kind = bits(half, 11, 8);
  if ((kind & 0b0101) == 0b0001) { // cbz, cbnz
    out.conditional = true;
    out.go_to(Flow::Branch, 4 + (bit(half, 9) << 6) + (bits(half, 7, 3) << 1));
  } else if (kind == 2 || kind == 10) {
    out.write(bits(half, 2, 0));
  } else if (kind == 12 || kind == 13) { // pop
    out.base = stack_pointer;
    out.writes = bits(half, 7, 0) | (bit(half, 8) << program_counter);
  } else if (kind == 15 && bits(half, 3, 0) != 0) { // it
    state = 4 - static_cast<std::uint32_t>(std::countr_zero(bits(half, 3, 0)));
  } else if (half == 0xbf00) {
    out.flow = Flow::Padding;
  }
}

void decode_narrow(Instruction &out, std::uint32_t half, std::uint32_t &state) {
  const std::uint32_t low = bits(half, 2, 0);
  const std::uint32_t middle = bits(half, 5, 3);
  const std::uint32_t high = bits(half, 10, 8);
  const std::uint64_t byte = bits(half, 7, 0);
  const std::uint32_t group = bits(half, 15, 11);
  const Effect transfer = bit(half, 11) != 0 ? Effect::Load : Effect::Store;
  if (group == 0 && bits(half, 10, 6) == 0) {
    out.set(Effect::Copy, low, middle, 0);
    out.flow = half == 0 ? Flow::Padding : Flow::Next;
  } else if (group == 3 && bit(half, 10) != 0) {
    const std::uint64_t amount = bits(half, 8, 6);
    out.set(Effect::Add, low, middle, bit(half, 9) != 0 ? -amount : amount);
  } else if (group == 3 && bit(half, 9) == 0) {
    set_index(out, low, middle, bits(half, 8, 6));
  } else if (group <= 3) {
    out.write(low);
  } else if (group == 4 || group == 21) {
    out.write(high);
  } else if (group == 6 || group == 7) {
    out.set(Effect::Add, high, high, group == 6 ? byte : -byte);
  } else if (group == 8 && bit(half, 10) != 0) {
    decode_high_registers(out, half);
  } else if (const std::uint32_t operation = bits(half, 9, 6); group == 8) {
    out.writes = operation == 8 || operation == 10 || operation == 11 ? 0 : 1U << low;
  } else if (group == 9) {
    access(out, true, high, program_counter, 4 * byte, aligned_pc(out), true);
  } else if (group == 10 || group == 11) {
    out.set(bits(half, 11, 9) >= 3 ? Effect::Load : Effect::Store, low, middle, 0);
  } else if (group >= 12 && group <= 17) {
    out.set(transfer, low, middle, bits(half, 10, 6) << (group <= 13 ? 2 : group <= 15 ? 0 : 1));
  } else if (group == 18 || group == 19) {
    out.set(transfer, high, stack_pointer, 4 * byte);
  } else if (group == 20) {
    out.set(Effect::SetAddress, high, no_register, aligned_pc(out) + (4 * byte));
  } else if (group == 22 || group == 23) {
    decode_miscellaneous(out, half, state);
  } else if (group == 24 || group == 25) {
    out.writes = (1U << high) | (group == 25 ? bits(half, 7, 0) : 0);
  } else if (group == 28) {
    out.go_to(Flow::Branch, 4 + (extend_sign(bits(half, 10, 0), 11) * 2));
  } else if (group >= 26 && bits(half, 11, 8) < 14) {
    out.conditional = true;
    out.go_to(Flow::Branch, 4 + (extend_sign(byte, 8) * 2));
  } else if (bits(half, 15, 8) == 0xde) { // udf
    out.flow = Flow::Return;
  }
}

void decode_wide_branch(Instruction &out, std::uint32_t first, std::uint32_t second) {
  const std::uint32_t sign = bit(first, 10);
  const std::uint32_t low = bits(second, 10, 0) << 1;
  if (bit(second, 14) != 0 || bit(second, 12) != 0) {
    const std::uint32_t upper =
        (sign << 2) | ((1 ^ sign ^ bit(second, 13)) << 1) | (1 ^ sign ^ bit(second, 11));
    out.go_to(bit(second, 14) != 0 ? Flow::Call : Flow::Branch,
              4 + extend_sign((upper << 22) | (bits(first, 9, 0) << 12) | low, 25));
    out.target &= bit(second, 12) == 0 ? ~std::uint64_t{3} : ~std::uint64_t{0}; // blx
  } else if (bits(first, 9, 7) != 7) {
    out.conditional = true;
    out.go_to(Flow::Branch,
              4 + extend_sign((sign << 20) | (bit(second, 11) << 19) | (bit(second, 13) << 18) |
                                  (bits(first, 5, 0) << 12) | low,
                              21));
  } else if (bits(first, 10, 5) == 0b011111) { // mrs
    out.write(bits(second, 11, 8));
  } else if (first == 0xf3af && second == 0x8000) {
    out.flow = Flow::Padding;
  }
}

void decode_wide_immediate(Instruction &out, std::uint32_t first, std::uint32_t second) {
  const std::uint32_t result = bits(second, 11, 8);
  const std::uint32_t base = bits(first, 3, 0);
  const std::uint32_t twelve =
      (bit(first, 10) << 11) | (bits(second, 14, 12) << 8) | bits(second, 7, 0);
  const std::uint32_t operation = bits(first, 9, 5);
  const bool adds = operation == 0b01000 || operation == 0b10000;
  if (result == program_counter) { // Comparisons.
    return;
  }
  out.write(result);
  if (adds || operation == 0b01101 || operation == 0b10101) {
    const bool plain = bit(first, 9) != 0 || twelve < 0x400;
    const std::uint64_t size =
        plain ? twelve : std::rotr(0x80 | bits(twelve, 6, 0), static_cast<int>(twelve >> 7));
    const std::uint64_t amount = adds ? size : -size;
    base == program_counter
        ? out.set(Effect::SetAddress, result, no_register, aligned_pc(out) + amount)
        : out.set(Effect::Add, result, base, amount);
  } else if (operation == 0b10010) {
    out.absolute = true;
    out.set(Effect::SetPart, result, no_register, (base << 12) | twelve);
  } else if (operation == 0b10110) {
    out.set(Effect::SetMoreBits, result, result, ((base << 12) | twelve) << 16);
  }
}

void decode_wide_single(Instruction &out, std::uint32_t first, std::uint32_t second) {
  const std::uint32_t base = bits(first, 3, 0);
  const bool word = bits(first, 6, 5) == 2;
  // A narrower load into the program counter is a prefetch.
  const std::uint32_t held =
      !word && bits(second, 15, 12) == program_counter ? no_register : bits(second, 15, 12);
  const bool long_offset = bit(first, 7) != 0 || base == program_counter;
  const bool short_offset = !long_offset && bit(second, 11) != 0;
  const std::uint64_t size = long_offset                            ? bits(second, 11, 0)
                             : short_offset && bit(second, 10) != 0 ? bits(second, 7, 0)
                                                                    : 0;
  const bool up = long_offset ? bit(first, 7) != 0 : bit(second, 9) != 0;
  access(out, bit(first, 4) != 0, held, base, up ? size : -size, aligned_pc(out), word);
  out.writes |= (short_offset ? bit(second, 8) : 0) << base;
}

void decode_wide_multiple(Instruction &out, std::uint32_t first, std::uint32_t second) {
  const std::uint32_t base = bits(first, 3, 0);
  const bool load = bit(first, 4) != 0;
  if (bit(first, 6) == 0) {
    out.set(Effect::Store, no_register, base, 0);
    out.writes = (load ? second : 0) | (bit(first, 5) << base);
  } else if (bit(first, 8) != 0 || bit(first, 5) != 0) { // ldrd, strd
    const std::uint64_t size = bit(first, 8) != 0 ? 4 * bits(second, 7, 0) : 0;
    access(out, load, bits(second, 15, 12), base, bit(first, 7) != 0 ? size : -size,
           aligned_pc(out), false);
    out.second = static_cast<Register>(bits(second, 11, 8));
    out.writes |= (load ? 1U << out.second : 0) | (bit(first, 5) << base);
  } else if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) { // tbb, tbh
    out.flow = Flow::Switch;
  } else { // Exclusives.
    out.set(load ? Effect::Load : Effect::Store, bits(second, 15, 12), base,
            bit(first, 7) == 0 ? 4 * bits(second, 7, 0) : 0);
  }
}

void decode_wide(Instruction &out, std::uint32_t first, std::uint32_t second) {
  const std::uint32_t result = bits(second, 11, 8);
  const std::uint32_t base = bits(first, 3, 0);
  const std::uint32_t group = bits(first, 12, 9);
  if (bits(first, 12, 11) == 2) {
    bit(second, 15) != 0 ? decode_wide_branch(out, first, second)
                         : decode_wide_immediate(out, first, second);
  } else if (group == 0b0100) {
    decode_wide_multiple(out, first, second);
  } else if (group == 0b1100 && (bit(first, 8) == 0 || bit(first, 4) != 0)) {
    decode_wide_single(out, first, second);
  } else if ((group == 0b0101 || group == 0b1101) && result != program_counter) {
    out.write(result);
    if (group == 0b0101 && bits(first, 8, 5) == 8) {
      set_index(out, result, base, bits(second, 3, 0));
    } else if (first == 0xea4f && (second & 0x70f0) == 0) {
      out.set(Effect::Copy, result, bits(second, 3, 0), 0);
    } else if ((first & 0xfff0) == 0xfb00 && bits(second, 15, 12) != program_counter) { // mla
      out.set(Effect::Index, result, bits(second, 15, 12), 0);
    }
  } else if (group == 0b0110 && bits(first, 8, 5) != 2) { // vldr, vstr
    const std::uint64_t size = bit(first, 8) != 0 ? 4 * bits(second, 7, 0) : 0;
    access(out, bit(first, 4) != 0, no_register, base, bit(first, 7) != 0 ? size : -size,
           aligned_pc(out), false);
  } else if ((first & 0xff10) == 0xee10 && bit(second, 4) != 0 &&
             bits(second, 15, 12) != program_counter) { // From a coprocessor.
    out.write(bits(second, 15, 12));
  }
}

/// ARMv6-M code that may not be read as data builds an address a byte at a time: `movs`, and then
/// three times `lsls #8` and `adds`. These are taken as one instruction.
bool decode_bytewise_address(Instruction &out, std::uint32_t first, Reader rest) {
  const std::uint32_t result = bits(first, 10, 8);
  std::uint64_t address = bits(first, 7, 0);
  if (bits(first, 15, 11) != 4 || rest.remaining() < 12) {
    return false;
  }
  for (int byte = 0; byte < 3; ++byte) {
    const std::uint32_t shift = rest.u16();
    const std::uint32_t add = rest.u16();
    if (shift != (0x200 | (result << 3) | result) || bits(add, 15, 8) != (0x30 | result)) {
      return false;
    }
    address = (address << 8) | bits(add, 7, 0);
  }
  out.size = 14;
  out.field = Field::Bits8;
  out.absolute = true;
  out.set(Effect::SetAddress, result, no_register, address);
  return true;
}

} // namespace

Instruction decode_thumb(const Code &code, std::size_t offset, std::uint32_t &state) {
  Instruction out;
  out.address = code.address + offset;
  out.conditional = state != 0;
  state -= state != 0 ? 1 : 0;
  Reader halves(code.bytes, false, offset);
  const std::uint32_t first = halves.u16();
  if (decode_bytewise_address(out, first, halves)) {
    return out;
  }
  if (first < 0xe800) {
    out.size = 2;
    out.field = Field::Instruction16;
    decode_narrow(out, first, state);
  } else if (halves.remaining() >= 2) {
    out.field = Field::Thumb32;
    decode_wide(out, first, halves.u16());
  }
  return out;
}

} // namespace tare::arm
