// The scanner for CPUs that build an address in several instructions. A decoder reduces each
// instruction to what it does to addresses, and the tracer follows each value through the function.
#pragma once

#include "arch/scanner.h"

namespace tare {

using Register = std::uint8_t;
constexpr Register no_register = 0xff;

struct Instruction {
  enum class Effect : std::uint8_t {
    None,
    SetPart,       ///< `result` is `value`, which later instructions complete.
    SetAddress,    ///< `result` is the address `value`.
    LoadLiteral,   ///< `result` is the word at the address `value`.
    Add,           ///< `result` is `base` plus `value`.
    AddToPart,     ///< The same, but the sum is still no whole address.
    AddOwnAddress, ///< The same, where `value` is this instruction's program counter.
    SetMoreBits,   ///< `result` is `base` with the bits of `value`.
    Index,         ///< `result` is `base` plus `index`, either of which may be the address.
    Copy,
    Load, ///< From `base` plus `value`, into `result` and `second`. With no base, from `value`.
    Store,
    JumpTo, ///< `base` plus `value`.
  };
  enum class Flow : std::uint8_t { Next, Call, Branch, Switch, Return, Padding };

  std::uint64_t address = 0;
  std::uint64_t value = 0;
  std::uint64_t target = 0; ///< Of a direct call or branch.
  std::uint32_t writes = 0; ///< A bit for each register.
  std::uint8_t size = 4;
  Effect effect = Effect::None;
  Flow flow = Flow::Next;
  Field field = Field::Instruction32;
  Register result = no_register, second = no_register, base = no_register, index = no_register;
  bool direct = false;
  bool conditional = false;
  bool absolute = false; ///< Its value does not count from the program counter, so may be a number.

  void write(unsigned number) { writes |= 1U << number; }
  void set(Effect what, unsigned to, unsigned from, std::uint64_t amount) {
    effect = what;
    result = static_cast<Register>(to);
    base = static_cast<Register>(from);
    value = amount;
    if (what != Effect::Store && to != no_register) {
      write(to);
    }
  }
  void go_to(Flow how, std::uint64_t distance) {
    flow = how;
    direct = true;
    target = address + distance;
  }
};

/// Bits `high` down to `low` of an instruction.
constexpr std::uint32_t bits(std::uint32_t word, unsigned high, unsigned low) {
  return (word >> low) & (~0U >> (31 - high + low));
}
constexpr std::uint32_t bit(std::uint32_t word, unsigned position) {
  return (word >> position) & 1;
}
constexpr std::uint64_t extend_sign(std::uint64_t value, unsigned width) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << (64 - width)) >>
                                    (64 - width));
}

/// What a CPU's calling convention says about its registers.
struct Convention {
  Register stack = no_register;
  Register global_pointer = no_register;
  std::uint32_t preserved = 0; ///< Those that a landing pad can rely on.
  std::uint32_t returned = 0;  ///< Those that a call is sure to change.
};

/// Decodes the instruction at `offset`. `state` is the decoder's own, and starts at 0.
using Decoder = Instruction (*)(const Image &image, const Code &code, std::size_t offset,
                                std::uint32_t &state);

std::unique_ptr<Scanner> make_tracer(const Image &image, Convention convention, Decoder decoder);

} // namespace tare
