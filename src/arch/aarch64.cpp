#include "arch/aarch64.h"

#include "arch/tracer.h"

namespace tare {
namespace {

using Effect = Instruction::Effect;
using Flow = Instruction::Flow;

constexpr Register stack_pointer = 31;

bool is_plain_branch(std::uint32_t word) { return bits(word, 31, 26) == 0b000101; }
std::uint64_t branch_distance(std::uint32_t word) { return extend_sign(bits(word, 25, 0), 26) * 4; }

void decode_branch(Instruction &out, std::uint32_t word) {
  if (bits(word, 30, 26) == 0b00101) {
    out.go_to(bit(word, 31) != 0 ? Flow::Call : Flow::Branch, branch_distance(word));
  } else if (bits(word, 30, 25) == 0b011010 || bits(word, 31, 24) == 0b01010100) {
    out.go_to(Flow::Branch, extend_sign(bits(word, 23, 5), 19) * 4);
    out.conditional = true;
  } else if (bits(word, 30, 25) == 0b011011) {
    out.go_to(Flow::Branch, extend_sign(bits(word, 18, 5), 14) * 4);
    out.conditional = true;
  } else if (bits(word, 31, 25) == 0b1101011) {
    const std::uint32_t kind = bits(word, 23, 21);
    out.flow = kind == 0 ? Flow::Switch : kind == 1 ? Flow::Call : Flow::Return;
  } else if (bits(word, 31, 21) == 0b11010100001) { // brk
    out.flow = Flow::Return;
  } else if (word == 0xd503201f) {
    out.flow = Flow::Padding;
  } else if (bits(word, 31, 20) == 0xd53) { // mrs
    out.write(bits(word, 4, 0));
  }
}

void decode_immediate_arithmetic(Instruction &out, std::uint32_t word) {
  const std::uint32_t result = bits(word, 4, 0);
  out.write(result);
  if (bits(word, 28, 24) == 0b10000) {
    const std::uint64_t distance = extend_sign((bits(word, 23, 5) << 2) | bits(word, 30, 29), 21);
    if (bit(word, 31) != 0) {
      out.set(Effect::SetPart, result, no_register,
              (out.address & ~std::uint64_t{0xfff}) + (distance << 12));
    } else {
      out.set(Effect::SetAddress, result, no_register, out.address + distance);
    }
  } else if (bits(word, 29, 23) == 0b0100010 && bit(word, 31) != 0) {
    const std::uint64_t amount = std::uint64_t{bits(word, 21, 10)} << (12 * bit(word, 22));
    out.set(Effect::Add, result, bits(word, 9, 5), bit(word, 30) != 0 ? -amount : amount);
  } else if ((word & 0xdf800000) == 0xd2800000) { // movz and movk, as in the large code model
    const bool keeps = bit(word, 29) != 0;
    out.absolute = true;
    out.set(keeps ? Effect::SetMoreBits : Effect::SetPart, result, keeps ? result : no_register,
            std::uint64_t{bits(word, 20, 5)} << (16 * bits(word, 22, 21)));
  }
}

void decode_register_arithmetic(Instruction &out, std::uint32_t word) {
  const std::uint32_t result = bits(word, 4, 0);
  if (bits(word, 28, 21) == 0b11010010) { // ccmp
    return;
  }
  out.write(result);
  if ((word & 0xffe0ffe0) == 0xaa0003e0 && bits(word, 20, 16) != 31) {
    out.set(Effect::Copy, result, bits(word, 20, 16), 0);
  } else if (bits(word, 31, 24) == 0b10001011 || (word & 0xffe00c00) == 0x9a800000) { // add, csel
    out.set(Effect::Index, result, bits(word, 9, 5), 0);
    out.index = static_cast<Register>(bits(word, 20, 16));
  } else if (bits(word, 31, 24) == 0b10011011) { // madd
    out.set(Effect::Index, result, bits(word, 14, 10), 0);
  }
}

void decode_memory(Instruction &out, std::uint32_t word) {
  const bool vector = bit(word, 26) != 0;
  const std::uint32_t base = bits(word, 9, 5);
  const std::uint32_t held = vector ? no_register : bits(word, 4, 0);
  const auto access = [&](bool load, std::uint64_t offset) {
    out.set(load ? Effect::Load : Effect::Store, held, base, offset);
  };
  const std::uint32_t family = bits(word, 29, 28);
  if (family == 1 && bit(word, 24) == 0) {
    out.set(Effect::Load, held, no_register,
            out.address + (extend_sign(bits(word, 23, 5), 19) * 4));
  } else if (family == 2) {
    const std::uint32_t scale = 2 + (vector ? bits(word, 31, 30) : bit(word, 31));
    const bool after = bits(word, 24, 23) == 1;
    access(bit(word, 22) != 0, after ? 0 : extend_sign(bits(word, 21, 15), 7) << scale);
    out.second = static_cast<Register>(vector ? no_register : bits(word, 14, 10));
    out.writes |=
        (out.effect == Effect::Load && !vector ? 1U << out.second : 0) | (bit(word, 23) << base);
  } else if (family == 3) {
    const bool load = vector ? bit(word, 22) != 0 : bits(word, 23, 22) != 0;
    const bool prefetch = !vector && bits(word, 31, 30) == 3 && bits(word, 23, 22) == 2;
    const bool indexed_or_atomic = bit(word, 24) == 0 && bit(word, 21) != 0;
    if (bit(word, 24) != 0) {
      access(load, std::uint64_t{bits(word, 21, 10)}
                       << (vector && bit(word, 23) != 0 ? 4 : bits(word, 31, 30)));
    } else if (indexed_or_atomic) {
      access(load || bits(word, 11, 10) == 0, 0);
    } else {
      access(load, bits(word, 11, 10) == 1 ? 0 : extend_sign(bits(word, 20, 12), 9));
      out.writes |= bit(word, 10) << base;
    }
    out.writes = prefetch ? 0 : out.writes;
  } else {
    access(bit(word, 22) != 0, 0);
  }
}

void decode_word(Instruction &out, std::uint32_t word) {
  const std::uint32_t group = bits(word, 28, 25);
  if (word == 0) {
    out.flow = Flow::Padding;
  } else if ((group & 0b1110) == 0b1000) {
    decode_immediate_arithmetic(out, word);
  } else if ((group & 0b1110) == 0b1010) {
    decode_branch(out, word);
  } else if ((group & 0b0101) == 0b0100) {
    decode_memory(out, word);
  } else if ((group & 0b0111) == 0b0101) {
    decode_register_arithmetic(out, word);
  } else if (const std::uint32_t conversion = bits(word, 18, 16);
             ((word & 0x5f20fc00) == 0x1e200000 && conversion != 2 && conversion != 3 &&
              conversion != 7) ||
             (word & 0xbfe0ec00) == 0x0e002c00) { // From a vector register.
    out.write(bits(word, 4, 0));
  }
}

Instruction decode(const Image &image, const Code &code, std::size_t offset, std::uint32_t &) {
  Instruction out;
  out.address = code.address + offset;
  if (code.bytes.size() - offset < 4) {
    return out;
  }
  const std::uint32_t word = Reader(code.bytes, false, offset).u32();
  decode_word(out, word);
  // To avoid a Cortex-A53 erratum, linkers move a load to a veneer that branches straight back.
  if (is_plain_branch(word) && out.target - code.address >= code.bytes.size()) {
    if (Reader veneer(image.bytes_at(image.place_at(out.target), 8), false);
        veneer.remaining() == 8) {
      const std::uint32_t moved = veneer.u32();
      if (const std::uint32_t back = veneer.u32();
          is_plain_branch(back) && out.target + branch_distance(back) == out.address) {
        decode_word(out, moved);
        out.conditional = true;
      }
    }
  }
  return out;
}

} // namespace

std::unique_ptr<Scanner> make_aarch64_scanner(const Image &image) {
  return make_tracer(
      image, {.stack = stack_pointer, .preserved = 0x1ff80000, .returned = 0x40000001}, decode);
}

std::uint32_t aarch64_address_bits(std::uint32_t word) {
  if (bits(word, 30, 26) == 0b00101) {
    return 0x03ffffff;
  }
  if (bits(word, 28, 24) == 0b10000) {
    return 0x60ffffe0;
  }
  if (bits(word, 28, 23) == 0b100101) {
    return 0x001fffe0;
  }
  if (bits(word, 30, 25) == 0b011011) {
    return 0x0007ffe0;
  }
  const bool nineteen_bits = bits(word, 28, 26) == 0b101 || (word & 0x3b000000) == 0x18000000;
  return nineteen_bits ? 0x00ffffe0 : 0x003ffc00;
}

} // namespace tare
