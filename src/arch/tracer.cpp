// Each instruction that starts an address is traced on its own, along every path, until the
// register is overwritten. Tracing goes on after the address is whole, because GCC reaches several
// variables from one "section anchor". When unsure it errs towards more references.
#include "arch/tracer.h"

#include "base/sorted.h"

#include <ranges>

namespace tare {
namespace {

using Effect = Instruction::Effect;
using Flow = Instruction::Flow;

/// A register, or with `on_stack` set, an offset from the stack pointer.
using Location = std::uint64_t;
constexpr Location on_stack = std::uint64_t{1} << 32;

struct Fact {
  std::size_t after = 0; ///< The instruction that made it.
  Location location = 0;
  std::uint64_t value = 0;
  bool whole = false;
  bool doubtful = false; ///< It came along an edge that may not exist.
};

struct Marker {
  Place place;
  SymbolType type;
};

class Tracer final : public Scanner {
public:
  Tracer(const Image &image, Convention convention, Decoder decoder)
      : image_(image), convention_(convention), decoder_(decoder),
        address_mask_(image.word_size == 4 ? 0xffffffff : ~std::uint64_t{0}) {
    for (const Symbol &symbol : image.symbols) {
      if (symbol.type >= SymbolType::CodeMarker && symbol.place) {
        markers_.push_back({symbol.place, symbol.type});
      }
    }
    sort_by(markers_, &Marker::place);
  }

  bool scan(const Code &code, std::vector<Operand> &operands) override {
    operands_ = &operands;
    decode(code);
    link_branches(code);
    visited_.assign(code_.size(), 0);
    derived_.assign(code_.size(), 0);
    stamp_ = 0;
    doubtful_budget_ = 256 * code_.size();
    for (std::size_t index = 0; index < code_.size(); ++index) {
      start_trace(index);
    }
    add_data_words();
    const auto last =
        std::ranges::find_if(code_ | std::views::reverse,
                             [](const Instruction &each) { return each.flow != Flow::Padding; });
    return last != code_.rend() && (last->flow == Flow::Next || last->conditional) &&
           (data_.empty() || data_.back().first < last->address);
  }

private:
  static constexpr std::size_t nowhere = ~std::size_t{0};

  /// Markers tell data from instructions. Without them, what is loaded as a literal is data.
  void decode(Code code) {
    code_.clear();
    data_.clear();
    literals_.clear();
    const Marker *marker = last_at_or_before(markers_, code.start, &Marker::place);
    const bool marked = marker != nullptr && marker->place.section() == code.start.section();
    code.thumb = code.thumb || (!marked && (image_.entry & 1) != 0 && code.guess_thumb);
    std::uint32_t state = 0;
    for (std::size_t offset = 0; offset + 2 <= code.bytes.size();) {
      const std::uint64_t address = code.address + offset;
      std::size_t data_end =
          !marked && std::ranges::binary_search(literals_, address) ? offset + 4 : offset;
      if (marked) {
        const Marker *const end = markers_.data() + markers_.size();
        for (; marker + 1 != end && marker[1].place <= code.start + offset; ++marker) {
        }
        code.thumb = marker->type == SymbolType::ThumbMarker;
        // RISC-V assemblers leave a data marker in force over the padding and code that follow.
        if (marker->type == SymbolType::DataMarker &&
            (marker->place >= code.start || image_.cpu != Cpu::RiscV)) {
          data_end = marker + 1 == end
                         ? code.bytes.size()
                         : std::min<std::uint64_t>(marker[1].place - code.start, code.bytes.size());
        }
      }
      if (data_end > offset) {
        data_.emplace_back(address, code.address + std::min(data_end, code.bytes.size()));
        offset = data_end;
        continue;
      }
      const Instruction &instruction = code_.emplace_back(decoder_(image_, code, offset, state));
      if (instruction.effect == Effect::LoadLiteral && !marked) {
        literals_.insert(std::ranges::lower_bound(literals_, instruction.value), instruction.value);
      }
      offset += instruction.size;
    }
    start_ = code.address;
    size_ = code.bytes.size();
  }

  [[nodiscard]] bool within(std::uint64_t address) const { return address - start_ < size_; }
  static bool continues(const Instruction &instruction) {
    return instruction.conditional || instruction.flow == Flow::Next ||
           instruction.flow == Flow::Call || instruction.flow == Flow::Padding;
  }

  void link_branches(const Code &code) {
    branch_to_.assign(code_.size(), nowhere);
    std::vector<bool> is_target(code_.size());
    for (std::size_t index = 0; index < code_.size(); ++index) {
      const Instruction &instruction = code_[index];
      const std::uint64_t target = instruction.target & address_mask_;
      if (instruction.direct && !within(target)) {
        emit(instruction.address, target, instruction.field, Use::Call, false);
      } else if (const Instruction *to = instruction.direct && target != code.address
                                             ? find_sorted(code_, target, &Instruction::address)
                                             : nullptr) {
        branch_to_[index] = static_cast<std::size_t>(to - code_.data());
        is_target[branch_to_[index]] = true;
      }
    }
    cases_.clear();
    landing_pads_.clear();
    bool stopped = false;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      if (code_[index].flow == Flow::Padding && !is_target[index]) {
        continue;
      }
      if (stopped) {
        cases_.push_back(index);
      }
      if (stopped && !is_target[index]) {
        landing_pads_.push_back(index);
      }
      stopped = !continues(code_[index]);
    }
  }

  void emit(std::uint64_t site, std::uint64_t target, Field field, Use use, bool guessed,
            std::int64_t base_distance = 0) {
    if (within(site)) {
      operands_->push_back({site, target & address_mask_, field, use, guessed,
                            static_cast<std::int32_t>(base_distance)});
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> word_at(std::uint64_t address) const {
    const Bytes bytes = image_.bytes_at(image_.place_at(address), 4);
    return bytes.size() == 4 ? std::optional(Reader(bytes, image_.big_endian).u32()) : std::nullopt;
  }

  void start_trace(std::size_t index) {
    root_ = &code_[index];
    root_used_ = false;
    const Instruction &root = *root_;
    if (root.result == convention_.global_pointer && root.result != no_register) {
      return;
    }
    if (root.base == convention_.global_pointer && root.base != no_register &&
        image_.linkage.global_pointer != 0) {
      root_used_ = true;
      trace({index, root.base, image_.linkage.global_pointer, false, false}, index);
    } else if (root.effect == Effect::SetPart && !(root.absolute && image_.position_independent)) {
      trace({index, root.result, root.value, false, false});
    } else if (root.effect == Effect::SetAddress) {
      if (!within(root.value) || root.value == start_) {
        emit(root.address, root.value, root.field, Use::Address, root.absolute);
        trace({index, root.result, root.value, true, false});
      }
    } else if ((root.effect == Effect::Load || root.effect == Effect::LoadLiteral) &&
               root.base == no_register) {
      if (!within(root.value)) {
        emit(root.address, root.value, root.field, Use::Access, false);
      }
      if (const auto word =
              root.effect == Effect::LoadLiteral ? word_at(root.value) : std::nullopt) {
        trace({index, root.result, *word, !image_.position_independent, false});
        used_literals_.push_back(root_used_ ? root.value : 0);
      }
    }
  }

  /// With `applied_at`, the first fact holds at that instruction alone.
  void trace(Fact first, std::size_t applied_at = nowhere) {
    root_stamp_ = ++stamp_;
    facts_.clear();
    if (applied_at != nowhere) {
      apply(applied_at, first);
    } else if (first.location != no_register) {
      facts_.push_back(first);
    }
    while (!facts_.empty()) {
      const Fact fact = facts_.back();
      facts_.pop_back();
      spread(fact);
    }
  }

  void spread(Fact fact) {
    ++stamp_;
    bool switches = false;
    bool throws = false;
    const auto leave = [&](std::size_t index) {
      const Instruction &instruction = code_[index];
      if (continues(instruction) && index + 1 < code_.size()) {
        pending_.push_back(index + 1);
      }
      if (branch_to_[index] != nowhere) {
        pending_.push_back(branch_to_[index]);
      }
      switches = switches || instruction.flow == Flow::Switch;
      throws =
          throws || (instruction.flow == Flow::Call &&
                     (fact.location >= on_stack || bit(convention_.preserved, fact.location) != 0));
    };
    const auto drain = [&] {
      while (!pending_.empty()) {
        const std::size_t index = pending_.back();
        pending_.pop_back();
        doubtful_budget_ -= fact.doubtful && doubtful_budget_ != 0 ? 1 : 0;
        if (std::exchange(visited_[index], stamp_) != stamp_ && apply(index, fact)) {
          leave(index);
        }
      }
    };
    leave(fact.after);
    drain();
    if (switches) {
      pending_ = cases_;
      drain();
    }
    if (throws && doubtful_budget_ != 0) {
      fact.doubtful = true;
      pending_ = landing_pads_;
      drain();
    }
  }

  /// Emits the address that an instruction reaches from a fact.
  void use(const Instruction &instruction, const Fact &fact, std::uint64_t address, Use how) {
    if (fact.whole || fact.doubtful) {
      emit(instruction.address, address, Field::None, how, true);
    } else if (root_->effect != Effect::LoadLiteral) {
      emit(instruction.address, address, instruction.field, how, root_->absolute);
      if (!std::exchange(root_used_, true)) {
        emit(root_->address, address, root_->field, how, root_->absolute);
      }
    }
  }

  void derive(std::size_t index, const Fact &from, Location location, std::uint64_t value,
              bool whole) {
    // Once for each trace, or a loop that steps a pointer would never end.
    if (location != no_register && std::exchange(derived_[index], root_stamp_) != root_stamp_) {
      facts_.push_back({index, location, value & address_mask_, whole, from.doubtful});
    }
  }

  void add_own_address(std::size_t index, const Fact &fact) {
    const Instruction &instruction = code_[index];
    const std::uint64_t address = fact.value + instruction.value;
    if (root_->effect == Effect::LoadLiteral) {
      root_used_ = true;
      emit(root_->value, address, Field::Bits32, Use::Address, false,
           static_cast<std::int64_t>(instruction.value - root_->value));
    } else {
      emit(instruction.address, address, Field::None, Use::Address, true);
    }
    derive(index, fact, instruction.result, address, true);
  }

  void apply_to_stack(std::size_t index, const Fact &fact, bool &survives) {
    const Instruction &instruction = code_[index];
    Location slot = on_stack | (instruction.value & 0xffffffff);
    for (const Register held : {instruction.result, instruction.second}) {
      if (instruction.effect == Effect::Load && fact.location == slot) {
        derive(index, fact, held, fact.value, fact.whole);
      } else if (instruction.effect == Effect::Store && held != no_register) {
        survives = survives && fact.location != slot;
        if (fact.location == held) {
          derive(index, fact, slot, fact.value, fact.whole);
        }
      }
      slot += image_.word_size;
    }
  }

  /// Returns whether the fact still holds after the instruction.
  bool apply(std::size_t index, const Fact &fact) {
    const Instruction &instruction = code_[index];
    const std::uint32_t writes =
        instruction.writes | (instruction.flow == Flow::Call ? convention_.returned : 0);
    bool survives =
        instruction.conditional || fact.location >= on_stack || bit(writes, fact.location) == 0;
    if (instruction.base == convention_.stack) {
      apply_to_stack(index, fact, survives);
    }
    if (fact.location != instruction.base && fact.location != instruction.index) {
      return survives;
    }
    const std::uint64_t sum = fact.value + instruction.value;
    switch (instruction.effect) {
    case Effect::Add:
      use(instruction, fact, sum, Use::Address);
      [[fallthrough]];
    case Effect::AddToPart:
      derive(index, fact, instruction.result, sum, instruction.effect == Effect::Add);
      break;
    case Effect::SetMoreBits:
      use(instruction, fact, fact.value | instruction.value, Use::Address);
      derive(index, fact, instruction.result, fact.value | instruction.value, true);
      break;
    case Effect::AddOwnAddress:
      add_own_address(index, fact);
      break;
    case Effect::Index:
    case Effect::Copy:
      derive(index, fact, instruction.result, fact.value, fact.whole);
      break;
    case Effect::Load:
    case Effect::Store:
      use(instruction, fact, sum, Use::Access);
      break;
    case Effect::JumpTo:
      if (!fact.whole) {
        use(instruction, fact, sum, Use::Call);
      }
      break;
    default:
      break;
    }
    return survives;
  }

  /// A word among the code that no instruction made relative is an address, the offset of a slot,
  /// or a number.
  void add_data_words() {
    sort_unique(used_literals_);
    for (const auto &[begin, end] : data_) {
      for (std::uint64_t site = begin + (-begin % 4); site + 4 <= end; site += 4) {
        const auto word =
            std::ranges::binary_search(used_literals_, site) ? std::nullopt : word_at(site);
        if (!word || *word == 0) {
          continue;
        }
        const std::uint64_t slot = (image_.linkage.slots_base + *word) & address_mask_;
        if (image_.linkage.slots_base != 0 &&
            image_.section_of(image_.place_at(slot)).role == Role::Slots) {
          emit(site, slot, Field::Bits32, Use::Access, true);
        } else if (!image_.position_independent) {
          emit(site, *word, Field::Bits32, Use::Address, true);
        }
      }
    }
    used_literals_.clear();
  }

  const Image &image_;
  Convention convention_;
  Decoder decoder_;
  std::uint64_t address_mask_;
  std::vector<Marker> markers_;

  // The function at hand.
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
  std::vector<Operand> *operands_ = nullptr;
  std::vector<Instruction> code_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> data_;
  std::vector<std::uint64_t> literals_;
  std::vector<std::uint64_t> used_literals_;
  std::vector<std::size_t> branch_to_;
  std::vector<std::size_t> cases_;        ///< What nothing falls into: a switch may jump there.
  std::vector<std::size_t> landing_pads_; ///< Those of them that no branch leads to either.
  std::size_t doubtful_budget_ = 0;       ///< Keeps a huge function with many landing pads linear.

  // The trace at hand.
  const Instruction *root_ = nullptr;
  bool root_used_ = false;
  std::uint32_t stamp_ = 0;
  std::uint32_t root_stamp_ = 0;
  std::vector<std::uint32_t> visited_;
  std::vector<std::uint32_t> derived_;
  std::vector<Fact> facts_;
  std::vector<std::size_t> pending_;
};

} // namespace

std::unique_ptr<Scanner> make_tracer(const Image &image, Convention convention, Decoder decoder) {
  return std::make_unique<Tracer>(image, convention, decoder);
}

} // namespace tare
