// An x86 instruction's length and operand positions depend only on its leading bytes: prefixes,
// opcode, ModRM and SIB. A program has a few thousand such shapes, so Zydis decodes each once and
// a trie over those bytes answers from then on, several times faster than decoding.
#include "arch/x86.h"

#include <Zydis/Zydis.h>
#include <llvm/Support/Endian.h>

#include <array>
#include <map>

namespace tare {
namespace {

enum class Meaning : std::uint32_t {
  None,
  Branch,
  RelativeAddress,
  RelativeAccess,
  Absolute,       ///< A displacement that is wide enough to be an address.
  AbsoluteAccess, ///< A displacement with no base register.
  Number,         ///< An immediate that is as wide.
};

/// A leaf of the trie. Trie nodes are encoded in the same four bytes, with a length of 0.
struct Shape {
  std::uint32_t length : 4;
  Meaning displacement : 3;
  std::uint32_t displacement_offset : 4;
  std::uint32_t displacement_size : 4;
  Meaning immediate : 3;
  std::uint32_t immediate_offset : 4;
  std::uint32_t immediate_size : 4;
  std::uint32_t stops : 1; ///< Control does not reach the next instruction, or may not.
  std::uint32_t pads : 1;
  std::uint32_t indexed : 1;
  std::uint32_t unused : 2;
  std::uint32_t has_operand : 1;
};

/// Either a shape, or the index of the node that the next byte is looked up in; 0 if not yet known.
class Slot {
public:
  Slot() = default;
  explicit Slot(Shape shape) : bits_(std::bit_cast<std::uint32_t>(shape)) {}
  explicit Slot(std::size_t node) : bits_(static_cast<std::uint32_t>(node << 8)) {}
  [[nodiscard]] Shape shape() const { return std::bit_cast<Shape>(bits_); }
  [[nodiscard]] bool is_shape() const { return (bits_ & 0xf) != 0; }
  [[nodiscard]] bool unknown() const { return bits_ == 0; }
  [[nodiscard]] std::uint32_t first_child() const { return bits_; }

private:
  std::uint32_t bits_ = 0;
};
static_assert(std::endian::native == std::endian::little, "Slot relies on the order of bit-fields");

class X86Scanner final : public Scanner {
public:
  X86Scanner(const Image &image, bool with_calls)
      : long_mode_(image.cpu == Cpu::X64), linked_(image.linked()),
        absolute_(!image.position_independent), with_calls_(with_calls),
        slots_base_(image.linkage.slots_base), trie_(known_shapes()) {
    ZydisDecoderInit(&decoder_,
                     long_mode_ ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     long_mode_ ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  }

  bool scan(const Code &code, std::vector<Operand> &operands) override {
    const std::size_t size = code.bytes.size();
    bool runs_on = false;
    for (std::size_t at = 0; at < size;) {
      const Shape shape = shape_at(code.bytes.subspan(at));
      if (shape.has_operand != 0 && at + shape.length <= size) {
        add_operands(code, at, shape, operands);
      }
      runs_on =
          (shape.pads & static_cast<unsigned>(runs_on)) != 0 || (shape.pads | shape.stops) == 0;
      at += shape.length;
    }
    return runs_on;
  }

private:
  /// An archive has thousands of members with the same shapes, so each thread remembers them.
  [[nodiscard]] std::vector<Slot> &known_shapes() const {
    thread_local std::map<std::array<bool, 4>, std::vector<Slot>> tries;
    return tries.try_emplace({long_mode_, absolute_, with_calls_, slots_base_ != 0}, 256)
        .first->second;
  }

  Shape shape_at(Bytes rest) {
    Slot slot = trie_[rest[0]];
    for (std::size_t depth = 1; !slot.is_shape(); ++depth) {
      if (slot.unknown() || depth == rest.size()) [[unlikely]] {
        return learn(rest);
      }
      slot = trie_[slot.first_child() + rest[depth]];
    }
    return slot.shape();
  }

  [[nodiscard]] Shape shape_of(const ZydisDecodedInstruction &instruction) const {
    const auto &raw = instruction.raw;
    Shape shape{};
    shape.length = instruction.length;
    const bool has_modrm = (instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0;
    const bool no_base = has_modrm && raw.modrm.mod == 0;
    const bool has_sib = (instruction.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0;
    const bool on_stack = has_sib && raw.sib.base == 4 && (!long_mode_ || raw.rex.B == 0);
    const bool takes_address = instruction.mnemonic == ZYDIS_MNEMONIC_LEA;
    if (long_mode_ && no_base && raw.modrm.rm == 5) {
      shape.displacement = takes_address ? Meaning::RelativeAddress : Meaning::RelativeAccess;
    } else if (raw.disp.size >= 32 && (absolute_ || !long_mode_) && !on_stack) {
      shape.indexed =
          has_sib && raw.sib.index != 4 && raw.sib.scale != 0 && (!takes_address || !long_mode_);
      const bool plain = !has_modrm || (no_base && raw.modrm.rm == 5) ||
                         (no_base && raw.sib.index == 4 && raw.sib.base == 5);
      shape.displacement = plain && !takes_address ? Meaning::AbsoluteAccess : Meaning::Absolute;
    }
    shape.displacement_offset = raw.disp.offset;
    shape.displacement_size = raw.disp.size / 8;
    if (raw.imm[0].is_relative != 0) {
      shape.immediate = with_calls_ ? Meaning::Branch : Meaning::None;
    } else if ((raw.imm[0].size >= 32 && absolute_) ||
               (raw.imm[0].size == (long_mode_ ? 64 : 32) && slots_base_ != 0)) {
      shape.immediate = Meaning::Number;
    }
    shape.immediate_offset = raw.imm[0].offset;
    shape.immediate_size = raw.imm[0].size / 8;
    const ZydisMnemonic name = instruction.mnemonic;
    shape.stops = name == ZYDIS_MNEMONIC_RET || name == ZYDIS_MNEMONIC_JMP ||
                  name == ZYDIS_MNEMONIC_CALL || name == ZYDIS_MNEMONIC_UD2 ||
                  name == ZYDIS_MNEMONIC_HLT;
    shape.pads = name == ZYDIS_MNEMONIC_NOP || name == ZYDIS_MNEMONIC_INT3;
    shape.has_operand = shape.displacement != Meaning::None || shape.immediate != Meaning::None;
    return shape;
  }

  [[gnu::noinline]] Shape learn(Bytes rest) {
    ZydisDecodedInstruction instruction;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, nullptr, rest.data(), rest.size(),
                                                    &instruction))) {
      Shape one_byte{};
      one_byte.length = 1;
      return one_byte;
    }
    const auto &raw = instruction.raw;
    std::size_t deciding = instruction.length;
    deciding = raw.imm[0].size != 0 ? raw.imm[0].offset : deciding;
    deciding = raw.disp.size != 0 ? raw.disp.offset : deciding;
    const Shape shape = shape_of(instruction);
    constexpr std::size_t max_nodes = 1 << 13;
    std::size_t slot = rest[0];
    for (std::size_t depth = 1; depth < deciding; ++depth) {
      if (trie_[slot].unknown()) {
        if (trie_.size() == max_nodes * 256) {
          return shape;
        }
        trie_[slot] = Slot(trie_.size() / 256);
        trie_.resize(trie_.size() + 256);
      }
      slot = trie_[slot].first_child() + rest[depth];
    }
    trie_[slot] = Slot(shape);
    return shape;
  }

  void add_operands(const Code &code, std::size_t at, Shape shape,
                    std::vector<Operand> &operands) const {
    const auto add = [&](Meaning meaning, unsigned offset, unsigned size) {
      if (meaning == Meaning::None) {
        return;
      }
      const std::uint64_t value = Reader(code.bytes, false, at + offset).signed_number(size);
      const bool relative = meaning < Meaning::Absolute;
      std::uint64_t target = relative ? code.address + at + shape.length + value : value;
      target = long_mode_ ? target : target & 0xffffffff;
      const bool within = target - code.address < code.bytes.size();
      if (meaning == Meaning::Branch && within && (linked_ || size < 4)) {
        return;
      }
      const bool access = meaning == Meaning::RelativeAccess || meaning == Meaning::AbsoluteAccess;
      const Use use = meaning == Meaning::Branch ? Use::Call : access ? Use::Access : Use::Address;
      Operand operand{code.address + at + offset,
                      target,
                      field_of_width(size),
                      use,
                      !relative,
                      static_cast<std::int32_t>(relative ? shape.length - offset : 0)};
      operand.indexed = meaning == Meaning::Absolute && shape.indexed != 0;
      if (relative || absolute_) {
        operands.push_back(operand);
      }
      if (long_mode_) {
        // In the medium and large models, such code adds 64-bit numbers to the address of the GOT.
        if (size == 8 && slots_base_ != 0) {
          operand.target = slots_base_ + value;
          operands.push_back(operand);
        }
        return;
      }
      // Position-independent i386 code adds a constant to its own address to get that of the GOT,
      // and then reaches everything by displacements from there.
      const bool finds_slots = meaning == Meaning::Number &&
                               ((code.address + at + value - slots_base_) & 0xffffffff) <= 8;
      if (slots_base_ != 0 && (meaning == Meaning::Absolute || finds_slots)) {
        // A small displacement is more likely a field of a struct, and one upwards never leaves the
        // data.
        operand.indexed = operand.indexed && !absolute_ && static_cast<std::int64_t>(value) < -4096;
        operand.target = finds_slots ? slots_base_ : (slots_base_ + value) & 0xffffffff;
        operands.push_back(operand);
      }
    };
    add(shape.displacement, shape.displacement_offset, shape.displacement_size);
    add(shape.immediate, shape.immediate_offset, shape.immediate_size);
  }

  ZydisDecoder decoder_{};
  bool long_mode_;
  bool linked_;
  bool absolute_;
  bool with_calls_;
  std::uint64_t slots_base_;
  std::vector<Slot> &trie_;
};

/// The length of the no-op that `bytes` starts with, in the forms that assemblers pad with; or 0.
std::size_t nop_length(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::size_t prefixes = std::min(bytes.find_first_not_of("\x66\x2e"), bytes.size());
  static constexpr std::array forms{"\x90"sv,
                                    "\xcc"sv,
                                    "\0"sv,
                                    "\x0f\x1f\0"sv,
                                    "\x0f\x1f\x40\0"sv,
                                    "\x0f\x1f\x44\0\0"sv,
                                    "\x0f\x1f\x80\0\0\0\0"sv,
                                    "\x0f\x1f\x84\0\0\0\0\0"sv,
                                    "\x8d\x76\0"sv,
                                    "\x8d\x74\x26\0"sv,
                                    "\x8d\xb6\0\0\0\0"sv,
                                    "\x8d\xb4\x26\0\0\0\0"sv,
                                    "\x8d\xbc\x27\0\0\0\0"sv};
  for (const std::string_view form : forms) {
    if (bytes.substr(prefixes).starts_with(form)) {
      return prefixes + form.size();
    }
  }
  return 0;
}

} // namespace

std::unique_ptr<Scanner> make_x86_scanner(const Image &image, bool with_calls) {
  return std::make_unique<X86Scanner>(image, with_calls);
}

bool is_x86_padding(Bytes bytes) {
  std::string_view rest = as_text(bytes);
  // Long padding starts with a jump over itself.
  if (rest.size() > 2 && rest[0] == '\xeb' &&
      static_cast<std::uint8_t>(rest[1]) == rest.size() - 2) {
    rest.remove_prefix(2);
  }
  while (const std::size_t length = rest.empty() ? 0 : nop_length(rest)) {
    rest.remove_prefix(length);
  }
  return rest.empty();
}

} // namespace tare
