#include "arch/riscv.h"

#include "arch/tracer.h"

namespace tare {
namespace {

using Effect = Instruction::Effect;
using Flow = Instruction::Flow;

constexpr Register return_address = 1;
constexpr Register stack_pointer = 2;
constexpr Register global_pointer = 3;

enum Opcode : std::uint8_t {
  load = 0x03,
  load_float = 0x07,
  fence = 0x0f,
  immediate = 0x13,
  add_upper = 0x17,
  store = 0x23,
  store_float = 0x27,
  arithmetic = 0x33,
  load_upper = 0x37,
  float_arithmetic = 0x53,
  branch = 0x63,
  jump_register = 0x67,
  jump = 0x6f,
};

void jump_through(Instruction &out, std::uint32_t link, std::uint32_t base, std::uint64_t offset) {
  out.set(Effect::JumpTo, link, base, offset);
  out.flow = link != 0 ? Flow::Call : base == return_address ? Flow::Return : Flow::Switch;
}

void decode_full(Instruction &out, std::uint32_t word) {
  const std::uint32_t result = bits(word, 11, 7);
  const std::uint32_t base = bits(word, 19, 15);
  const std::uint32_t function = bits(word, 14, 12);
  const std::uint64_t amount = extend_sign(bits(word, 31, 20), 12);
  const std::uint64_t upper = extend_sign(word & 0xfffff000, 32);
  switch (const std::uint32_t opcode = bits(word, 6, 0)) {
  case load_upper:
  case add_upper:
    out.absolute = opcode == load_upper;
    out.set(Effect::SetPart, result, no_register, upper + (out.absolute ? 0 : out.address));
    break;
  case jump:
    out.write(result);
    out.go_to(result != 0 ? Flow::Call : Flow::Branch,
              extend_sign((bit(word, 31) << 20) | (bits(word, 19, 12) << 12) |
                              (bit(word, 20) << 11) | (bits(word, 30, 21) << 1),
                          21));
    break;
  case jump_register:
    jump_through(out, result, base, amount);
    break;
  case branch:
    out.conditional = true;
    out.go_to(Flow::Branch, extend_sign((bit(word, 31) << 12) | (bit(word, 7) << 11) |
                                            (bits(word, 30, 25) << 5) | (bits(word, 11, 8) << 1),
                                        13));
    break;
  case load:
  case load_float:
    out.set(Effect::Load, opcode == load ? result : no_register, base, amount);
    break;
  case store:
  case store_float:
    out.set(Effect::Store, opcode == store ? bits(word, 24, 20) : no_register, base,
            extend_sign((bits(word, 31, 25) << 5) | result, 12));
    break;
  case immediate:
    out.set(function == 0 ? Effect::Add : Effect::None, result, base, amount);
    out.flow = word == immediate ? Flow::Padding : Flow::Next;
    break;
  case arithmetic: {
    // Zba's shifted adds index an array too.
    const bool adds = (bits(word, 31, 25) == 0 && function == 0) || bits(word, 31, 25) == 0x10;
    out.set(adds ? Effect::Index : Effect::None, result, base, 0);
    out.index = static_cast<Register>(bits(word, 24, 20));
    break;
  }
  case float_arithmetic:
    if (const std::uint32_t kind = bits(word, 31, 27);
        kind == 0x14 || kind == 0x18 || kind == 0x1c) {
      out.write(result);
    }
    break;
  default:
    // Fences and fused multiply-adds write no integer register.
    if (opcode != fence && (opcode & 0x70) != 0x40) {
      out.write(result);
    }
    out.flow = word == 0x00100073 || word == 0x30200073 || word == 0xc0001073
                   ? Flow::Return
                   : Flow::Next; // ebreak, mret, unimp
  }
}

void decode_compressed_memory(Instruction &out, std::uint32_t half, bool wide_registers) {
  const std::uint32_t function = bits(half, 15, 13);
  const bool stores = function >= 4;
  const bool doubleword = (function & 3) == 1 || ((function & 3) == 3 && wide_registers);
  const bool integer = (function & 3) == 2 || ((function & 3) == 3 && wide_registers);
  std::uint32_t held = 8 + bits(half, 4, 2);
  std::uint32_t base = 8 + bits(half, 9, 7);
  std::uint32_t offset =
      (bits(half, 12, 10) << 3) |
      (doubleword ? bits(half, 6, 5) << 6 : (bit(half, 6) << 2) | (bit(half, 5) << 6));
  if (bits(half, 1, 0) == 2) {
    base = stack_pointer;
    held = stores ? bits(half, 6, 2) : bits(half, 11, 7);
    const std::uint32_t field =
        stores ? bits(half, 12, 7) : (bit(half, 12) << 5) | bits(half, 6, 2);
    const std::uint32_t rotated = field & (doubleword ? 7 : 3);
    offset = (field - rotated) | (rotated << 6);
  }
  out.set(stores ? Effect::Store : Effect::Load, integer ? held : no_register, base, offset);
}

void decode_compressed(Instruction &out, std::uint32_t half, bool wide_registers) {
  const std::uint32_t result = bits(half, 11, 7);
  const std::uint32_t other = bits(half, 6, 2);
  const std::uint64_t amount = extend_sign((bit(half, 12) << 5) | other, 6);
  const auto jump_by = [&](Flow flow) {
    out.go_to(flow,
              extend_sign((bit(half, 12) << 11) | (bit(half, 8) << 10) | (bits(half, 10, 9) << 8) |
                              (bit(half, 6) << 7) | (bit(half, 7) << 6) | (bit(half, 2) << 5) |
                              (bit(half, 11) << 4) | (bits(half, 5, 3) << 1),
                          12));
  };
  // In octal, the quadrant and then the function.
  switch ((bits(half, 1, 0) << 3) | bits(half, 15, 13)) {
  case 000:
    out.write(8 + bits(half, 4, 2));
    break;
  case 010:
    out.set(Effect::Add, result, result, amount);
    break;
  case 011:
    wide_registers ? out.write(result) : jump_by(Flow::Call);
    break;
  case 012:
  case 020:
    out.write(result);
    break;
  case 013:
    out.absolute = true;
    out.set(result == stack_pointer ? Effect::None : Effect::SetPart, result, no_register,
            amount << 12);
    break;
  case 014:
    out.write(8 + bits(half, 9, 7));
    break;
  case 015:
    jump_by(Flow::Branch);
    break;
  case 016:
  case 017:
    out.conditional = true;
    out.go_to(Flow::Branch,
              extend_sign((bit(half, 12) << 8) | (bits(half, 6, 5) << 6) | (bit(half, 2) << 5) |
                              (bits(half, 11, 10) << 3) | (bits(half, 4, 3) << 1),
                          9));
    break;
  case 024:
    if (other == 0 && result == 0) { // c.ebreak
      out.flow = Flow::Return;
    } else if (other == 0) {
      jump_through(out, bit(half, 12), result, 0);
    } else {
      out.set(bit(half, 12) != 0 ? Effect::Index : Effect::Copy, result, other, 0);
      out.index = static_cast<Register>(bit(half, 12) != 0 ? result : no_register);
    }
    break;
  default:
    decode_compressed_memory(out, half, wide_registers);
  }
  out.flow = half <= 1 ? Flow::Padding : out.flow;
}

Instruction decode(const Image &image, const Code &code, std::size_t offset, std::uint32_t &) {
  Instruction out;
  out.address = code.address + offset;
  Reader reader(code.bytes, false, offset);
  if (bits(code.bytes[offset], 1, 0) != 3) {
    out.size = 2;
    out.field = Field::Instruction16;
    decode_compressed(out, reader.u16(), image.word_size == 8);
  } else if (reader.remaining() >= 4) {
    decode_full(out, reader.u32());
  }
  // Register 0 is always zero, whatever is written to it.
  out.result = out.result == 0 ? no_register : out.result;
  return out;
}

} // namespace

std::unique_ptr<Scanner> make_riscv_scanner(const Image &image) {
  return make_tracer(image,
                     {.stack = stack_pointer,
                      .global_pointer = global_pointer,
                      .preserved = 0x0ffc0300,
                      .returned = 0x402},
                     decode);
}

std::uint32_t riscv_address_bits(std::uint32_t word) {
  if (bits(word, 1, 0) != 3) {
    const bool jumps = bits(word, 1, 0) == 1 && bits(word, 14, 13) == 1;
    return jumps ? 0x1ffc : bits(word, 15, 14) == 3 ? 0x1c7c : bits(word, 1, 0) == 1 ? 0x107c : 0;
  }
  switch (bits(word, 6, 0)) {
  case load_upper:
  case add_upper:
  case jump:
    return 0xfffff000;
  case store:
  case store_float:
  case branch:
    return 0xfe000f80;
  case arithmetic:
    return 0;
  default:
    return 0xfff00000;
  }
}

} // namespace tare
