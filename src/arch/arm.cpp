#include "arch/arm.h"

namespace tare {
namespace {

using namespace arm;
using Effect = Instruction::Effect;
using Flow = Instruction::Flow;

constexpr Register scratch = 12;

void decode_arithmetic(Instruction &out, std::uint32_t word) {
  const std::uint32_t operation = bits(word, 24, 21);
  const std::uint32_t base = bits(word, 19, 16);
  const std::uint32_t result = bits(word, 15, 12);
  const std::uint32_t other = bits(word, 3, 0);
  const std::uint64_t pc = out.address + 8;
  constexpr std::uint32_t subtract = 2;
  constexpr std::uint32_t add = 4;
  constexpr std::uint32_t move = 13;
  if ((word & 0x0fb00000) == 0x03000000) { // movw, movt
    const std::uint32_t half = (base << 12) | bits(word, 11, 0);
    out.absolute = true;
    bit(word, 22) != 0 ? out.set(Effect::SetMoreBits, result, result, half << 16)
                       : out.set(Effect::SetPart, result, no_register, half);
  } else if ((word & 0x0fffffd0) == 0x012fff10) { // bx, blx
    out.flow = bit(word, 5) != 0        ? Flow::Call
               : other == link_register ? Flow::Return
                                        : Flow::Switch;
  } else if ((operation & 0b1100) == 0b1000) { // Comparisons and hints.
    out.flow = word == 0xe320f000 ? Flow::Padding : Flow::Next;
  } else if (bit(word, 25) != 0 && (operation == add || operation == subtract)) {
    const std::uint64_t size = std::rotr(bits(word, 7, 0), static_cast<int>(2 * bits(word, 11, 8)));
    const std::uint64_t amount = operation == add ? size : -size;
    // A PLT entry builds the address of its slot in the scratch register, a byte at a time.
    const bool rotated = result == scratch && bits(word, 11, 8) != 0 && operation == add;
    base == program_counter
        ? out.set(rotated ? Effect::SetPart : Effect::SetAddress, result, no_register, pc + amount)
        : out.set(rotated && base == scratch && bits(word, 11, 8) % 4 == 2 ? Effect::AddToPart
                                                                           : Effect::Add,
                  result, base, amount);
  } else if (bit(word, 25) == 0 && operation == add &&
             (base == program_counter || other == program_counter)) {
    out.set(Effect::AddOwnAddress, result, base == program_counter ? other : base, pc);
  } else if (bit(word, 25) == 0 && operation == add) {
    out.set(Effect::Index, result, base, 0);
    out.index = static_cast<Register>(other);
  } else if (bit(word, 25) == 0 && operation == move && bits(word, 11, 4) == 0) {
    out.set(Effect::Copy, result, other, 0);
    out.flow = word == 0xe1a00000 ? Flow::Padding : Flow::Next;
  } else {
    out.write(result);
  }
}

void decode_word(Instruction &out, std::uint32_t word) {
  const std::uint32_t base = bits(word, 19, 16);
  const std::uint32_t held = bits(word, 15, 12);
  const bool load = bit(word, 20) != 0;
  const std::uint64_t pc = out.address + 8;
  const auto offset = [&](std::uint64_t size) {
    return bit(word, 24) == 0 ? 0 : bit(word, 23) != 0 ? size : -size;
  };
  const std::uint32_t write_back = (bit(word, 24) == 0 || bit(word, 21) != 0 ? 1U : 0) << base;
  const std::uint32_t group = bits(word, 27, 25);
  const bool unconditional_space = bits(word, 31, 28) == 15;
  out.conditional = bits(word, 31, 28) < 14;
  if (group == 5) {
    const std::uint64_t distance = 8 + (extend_sign(bits(word, 23, 0), 24) * 4) +
                                   (unconditional_space ? 2 * bit(word, 24) : 0);
    out.go_to(unconditional_space || bit(word, 24) != 0 ? Flow::Call : Flow::Branch, distance);
  } else if (unconditional_space || word == 0) {
    out.flow = word == 0 ? Flow::Padding : Flow::Next;
  } else if (group == 0 && (word & 0x90) == 0x90 &&
             bits(word, 6, 5) == 0) { // Multiplies and exclusives.
    out.write(bit(word, 24) != 0 ? held : base);
  } else if (group == 0 && (word & 0x90) == 0x90) { // Halfwords and pairs.
    const bool loads_pair = !load && bits(word, 6, 5) == 2;
    access(out, load || loads_pair, held, base,
           offset(bit(word, 22) != 0 ? (bits(word, 11, 8) << 4) | bits(word, 3, 0) : 0), pc, false);
    out.writes |= write_back | (loads_pair ? 2U << held : 0);
  } else if (group <= 1) {
    decode_arithmetic(out, word);
  } else if (group == 3 && bit(word, 4) != 0) { // Media instructions, and udf.
    out.write(held == program_counter ? base : held);
    out.flow = bits(word, 24, 20) == 31 ? Flow::Return : Flow::Next;
  } else if (group == 3 && base == program_counter && held != program_counter) {
    out.set(Effect::AddOwnAddress, no_register, bits(word, 3, 0), pc);
    out.write(held);
  } else if (group <= 3) {
    access(out, load, held, base, offset(group == 2 ? bits(word, 11, 0) : 0), pc,
           group == 2 && bit(word, 22) == 0);
    out.writes |= write_back;
  } else if (group == 4) {
    out.set(Effect::Store, no_register, base, 0);
    out.writes = (load ? bits(word, 15, 0) : 0) | (bit(word, 21) << base);
  } else if (group == 6 && bits(word, 24, 21) != 2) {
    access(out, load, no_register, base, offset(4 * bits(word, 7, 0)), pc, false);
  } else if (load && (group == 6 || (bit(word, 4) != 0 && bit(word, 24) == 0)) &&
             held != program_counter) { // From a coprocessor.
    out.write(held);
  }
}

Instruction decode(const Image &, const Code &code, std::size_t offset, std::uint32_t &state) {
  Instruction out;
  out.address = code.address + offset;
  if (code.thumb) {
    out = decode_thumb(code, offset, state);
  } else if (code.bytes.size() - offset >= 4) {
    decode_word(out, Reader(code.bytes, false, offset).u32());
  }
  if (bit(out.writes, program_counter) != 0) {
    out.flow = out.base == stack_pointer || out.base == link_register ? Flow::Return : Flow::Switch;
  }
  return out;
}

} // namespace

void arm::access(Instruction &out, bool load, std::uint32_t held, std::uint32_t base,
                 std::uint64_t offset, std::uint64_t pc, bool whole_word) {
  if (base == program_counter) {
    out.set(whole_word ? Effect::LoadLiteral : Effect::Load, held, no_register, pc + offset);
  } else {
    out.set(load ? Effect::Load : Effect::Store, held, base, offset);
  }
}

std::unique_ptr<Scanner> make_arm_scanner(const Image &image) {
  return make_tracer(image, {.stack = stack_pointer, .preserved = 0x0ff0, .returned = 0x4001},
                     decode);
}

std::uint32_t arm_address_bits(std::uint32_t word, Field field) {
  if (field == Field::Instruction16) {
    return bits(word, 15, 11) == 0b11100 ? 0x07ff : 0x00ff;
  }
  if (field == Field::Instruction32) {
    return bits(word, 27, 25) == 5             ? 0x00ffffff
           : (word & 0x0fb00000) == 0x03000000 ? 0x000f0fff
                                               : 0x00000fff;
  }
  // Thumb's first halfword is the low one here.
  if (bits(word, 15, 11) != 0b11110) {
    return 0x00ff0000;
  }
  return bit(word, 31) == 0 ? 0x70ff040f : (word & 0x50000000) == 0 ? 0x2fff043f : 0x2fff07ff;
}

std::vector<std::uint64_t> arm_stub_starts(Bytes stubs) {
  std::vector<std::uint64_t> starts{0};
  std::uint32_t previous = 0;
  for (Reader words(stubs, false); words.remaining() >= 4;) {
    const std::uint64_t offset = words.offset();
    const std::uint32_t word = words.u32();
    // `add ip, pc, #n` or `ldr ip, [pc, #4]`, perhaps after a Thumb `bx pc`.
    if ((word & 0xfffff000) == 0xe28fc000 || word == 0xe59fc004) {
      starts.push_back(offset - ((previous & 0xffff) == 0x4778 ? 4 : 0));
    }
    previous = word;
  }
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  return starts;
}

} // namespace tare
