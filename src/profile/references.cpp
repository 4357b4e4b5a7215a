#include "profile/references.h"

#include "arch/scanner.h"
#include "base/names.h"
#include "base/sorted.h"
#include "elf/unwind.h"

namespace tare {
namespace {

/// A run of blocks in one section, large enough to be worth a task.
struct Slice {
  IdRange<BlockId> blocks;
  Place start, end;
};

std::vector<Slice> cut_slices(const Image &image, const Blocks &blocks, const BlockIndex &index) {
  constexpr std::uint64_t slice_bytes = 128 << 10;
  std::vector<Slice> slices;
  for (const SectionId section : image.sections.ids()) {
    const IdRange<BlockId> all = index.in(section);
    for (const BlockId id : all) {
      if (id == all.first || blocks[id].start - slices.back().start > slice_bytes) {
        slices.push_back({{id, id}, blocks[id].start, {}});
      }
      slices.back().blocks.last = id.next();
      slices.back().end = blocks[id].end();
    }
  }
  return slices;
}

template <class Rows, class Key> auto within(const Rows &rows, Place start, Place end, Key key) {
  const auto first = std::ranges::lower_bound(rows, start, {}, key);
  return std::span(first, std::ranges::lower_bound(first, rows.end(), end, {}, key));
}

/// One worker's state.
class Finder {
public:
  Finder(const Image &image, const Blocks &blocks, const BlockIndex &index, Reach reach,
         std::span<const RelocationTable *const> loader_tables)
      : image_(image), blocks_(blocks), index_(index), reach_(reach), loader_tables_(loader_tables),
        scanner_(make_scanner(image, reach == Reach::All || !image.linked())) {}

  std::vector<Reference> find(const Slice &slice) {
    found_.clear();
    const Section &section = image_.section_of(slice.start);
    forwarding_ = section.role != Role::None && section.role != Role::ExceptionTables;
    const auto relocations = image_.relocations_in(slice.start.section());
    // The linker has overwritten the addends of a REL table, so there instructions know better.
    const bool has_addends =
        !relocations.empty() &&
        image_.table_for(slice.start.section())->entry_size != 2U * image_.word_size;
    exact_ = !image_.linked() ||
             (!relocations.empty() && (has_addends || section.content != Content::Code));
    for (const BlockId id : slice.blocks) {
      const Block &block = blocks_[id];
      const auto own_relocations = within(relocations, block.start, block.end(), &Relocation::site);
      if (block.kind == BlockKind::Function && reaches_no_literal(own_relocations)) {
        continue;
      }
      operands_.clear();
      if (section.content == Content::Code && block.kind != BlockKind::Object && scanner_) {
        scan(id);
      }
      if (block.kind == BlockKind::Object && is_relative_table(image_.symbols[block.symbol].name)) {
        add_relative_table(block, own_relocations);
        continue;
      }
      add_operands(block, own_relocations);
      if (!exact_ && block.kind == BlockKind::ExceptionTable) {
        add_caught_types(block);
      } else if (!exact_ && !image_.position_independent && block.kind != BlockKind::Function &&
                 block.kind != BlockKind::Stub) {
        add_words(block);
      }
    }
    add_loader_relocations(slice);
    add_unwind_needs(slice);
    sort_by(found_, &Reference::site);
    return found_;
  }

private:
  /// In an x86-64 object the relocations tell, and most functions then need no decoding.
  [[nodiscard]] bool reaches_no_literal(std::span<const Relocation> relocations) const {
    return reach_ == Reach::Literals && !image_.linked() && image_.cpu == Cpu::X64 &&
           std::ranges::none_of(relocations, [&](const Relocation &relocation) {
             const Place place =
                 relocation.symbol ? image_.symbols[relocation.symbol].place : Place();
             return place && image_.section_of(place).content != Content::Code;
           });
  }

  void scan(BlockId id) {
    const Block &block = blocks_[id];
    const bool runs_on = scanner_->scan({block.start, image_.address_of(block.start),
                                         image_.bytes_at(block.start, block.size), block.thumb,
                                         !block.symbol && block.kind != BlockKind::Stub},
                                        operands_);
    if (runs_on && block.kind != BlockKind::Stub &&
        id.next() != index_.in(block.start.section()).last) {
      add(block.start, {blocks_[id.next()].start, {}}, Field::None, Use::Call);
    }
  }

  [[nodiscard]] bool wanted(const Reference &reference) const {
    if (reach_ == Reach::All || forwarding_) {
      return true;
    }
    if (reference.use == Use::Call || reach_ == Reach::Data) {
      return reference.use != Use::Call;
    }
    const BlockId target = index_.at(reference.target);
    // An object's jump tables are only told from other data by their relocations.
    return !image_.linked() || (target && (blocks_[target].kind == BlockKind::Unknown ||
                                           blocks_[target].kind == BlockKind::ExceptionTable));
  }

  void add(Place site, Target target, Field field, Use use, bool guessed = false,
           std::int64_t excess = 0) {
    const Reference reference{site, target.place, target.symbol, static_cast<std::int32_t>(excess),
                              {},   field,        use,           guessed};
    if (target && wanted(reference)) {
      found_.push_back(reference);
    }
  }

  void add_relocation(const Relocation &relocation, Use use, std::int64_t bias) {
    if (relocation.kind == RelocationKind::Copy) {
      return;
    }
    const Target target = image_.target_of(relocation, bias);
    std::uint64_t excess = 0;
    if (target.symbol) {
      excess = static_cast<std::uint64_t>(relocation.addend) + static_cast<std::uint64_t>(bias) -
               (target.place - image_.symbols[target.symbol].place);
    }
    add(relocation.site, target, relocation.field,
        relocation.kind == RelocationKind::Branch ? Use::Call : use, false,
        static_cast<std::int64_t>(excess));
  }

  /// Offsets from a known address count only where they reach something with a name, or a slot.
  [[nodiscard]] bool reaches_variable(Place target) const {
    const BlockId id = index_.at(target);
    const Symbol *symbol = id && blocks_[id].symbol ? &image_.symbols[blocks_[id].symbol] : nullptr;
    // A weak vtable has a section of its own, which no other variable's anchor reaches into.
    return symbol != nullptr ? symbol->binding != Binding::Weak || !symbol->name.starts_with("_ZTV")
                             : id && blocks_[id].kind == BlockKind::Slot;
  }

  /// `table[year - 2000]` names an address far before the table. Where an indexed address is in no
  /// data at all, the variables that follow it are what it can mean.
  void add_arrays_beyond(Place site, std::uint64_t address) {
    constexpr std::uint64_t furthest = 64 << 10;
    const auto holds_variables = [](const Section &section) {
      return section.holds_blocks() && section.role == Role::None &&
             section.content != Content::Code;
    };
    if (holds_variables(image_.section_of(image_.place_at(address)))) {
      return;
    }
    for (const auto &[start, section] : image_.by_address) {
      for (const BlockId id :
           start - address < furthest && holds_variables(image_.sections[section])
               ? index_.in(section)
               : IdRange<BlockId>()) {
        if (image_.address_of(blocks_[id].start) - address >= furthest) {
          break;
        }
        if (blocks_[id].kind == BlockKind::Object && blocks_[id].size > image_.word_size &&
            !image_.symbols[blocks_[id].symbol].name.starts_with("_ZT")) {
          add(site, {blocks_[id].start, {}}, Field::None, Use::Access, true);
        }
      }
    }
  }

  void add_operand(const Block &block, const Operand &operand, std::uint64_t block_address) {
    // What code reaches from a section anchor has no relocation of its own.
    const bool from_anchor = operand.guessed && operand.field == Field::None;
    if ((operand.guessed && exact_ && !(from_anchor && image_.linked())) ||
        (operand.use == Use::Call && reach_ != Reach::All && !forwarding_)) {
      return;
    }
    const Place target = operand.use == Use::Address && image_.linked()
                             ? image_.place_pointed_to(operand.target)
                             : image_.place_at(operand.target);
    if (operand.indexed && reach_ == Reach::All) {
      add_arrays_beyond(block.start + (operand.site - block_address), operand.target);
    }
    // In an object, only an address in the same section can do without a relocation.
    const bool own_branch =
        operand.use == Use::Call && target >= block.start && target < block.end();
    if (from_anchor && !reaches_variable(target)) {
      return;
    }
    if ((image_.linked() || target.section() == block.start.section()) && !own_branch) {
      add(block.start + (operand.site - block_address), {target, {}}, operand.field, operand.use,
          operand.guessed);
    }
  }

  /// Walks operands and relocations in step. The relocation has the target, and the instruction
  /// tells what is done with it and where the addend counts from.
  void add_operands(const Block &block, std::span<const Relocation> relocations) {
    const std::uint64_t address = image_.address_of(block.start);
    sort_by(operands_, &Operand::site);
    auto next = relocations.begin();
    for (const Operand &operand : operands_) {
      const Place site = block.start + (operand.site - address);
      for (; next != relocations.end() && next->site < site; ++next) {
        add_relocation(*next, Use::Address, 0);
      }
      for (; next != relocations.end() && next->site == site &&
             (!next->symbol || next->kind == RelocationKind::Ignored);
           ++next) {
      }
      if (next == relocations.end() || next->site != site || operand.field == Field::None) {
        add_operand(block, operand, address);
        continue;
      }
      for (; next != relocations.end() && next->site == site; ++next) {
        const bool through_slot =
            next->kind == RelocationKind::Indirect && operand.use == Use::Access;
        add_relocation(*next, through_slot ? Use::Address : operand.use, operand.base_distance);
      }
      // The linker may have sent it through a stub or a slot, which the relocation does not show.
      if (image_.linked() &&
          image_.section_of(image_.place_at(operand.target)).role != Role::None) {
        add_operand(block, operand, address);
      }
    }
    for (; next != relocations.end(); ++next) {
      add_relocation(*next, Use::Address, 0);
    }
  }

  void add_relative_table(const Block &block, std::span<const Relocation> relocations) {
    for (const Relocation &relocation :
         image_.linked() ? std::span<const Relocation>() : relocations) {
      const auto distance = static_cast<std::int64_t>(relocation.site - block.start);
      add_relocation(relocation, Use::Address,
                     relocation.kind == RelocationKind::Relative ? -distance : 0);
    }
    for (Reader entries(image_.linked() ? image_.bytes_at(block.start, block.size) : Bytes(),
                        image_.big_endian);
         entries.remaining() >= 4;) {
      const Place site = block.start + entries.offset();
      const std::uint64_t address =
          image_.address_of(block.start) + static_cast<std::uint64_t>(entries.signed_number(4));
      add(site, {image_.place_at(address), {}}, Field::Bits32, Use::Address);
    }
  }

  void add_caught_types(const Block &block) {

    try {
      for (const elf::CaughtType &caught : elf::caught_types(image_, block.start, block.size)) {
        add(caught.site, caught.type, caught.field, Use::Address);
      }
    } catch (const Malformed &) {
      // Other languages lay their tables out in other ways.
      add_words(block);
    }
  }

  /// Without relocations, any aligned word with the value of an address may be a pointer.
  void add_words(const Block &block) {
    const unsigned word = image_.word_size;
    const Bytes bytes = image_.bytes_at(block.start, block.size);
    const std::uint64_t misalignment = -image_.address_of(block.start) % word;
    if (image_.by_address.empty()) {
      return;
    }
    const std::uint64_t lowest = std::max<std::uint64_t>(image_.by_address.front().first, 1);
    const std::uint64_t highest = image_.address_of(image_.end_of(image_.by_address.back().second));
    // A packed struct may hold a pointer anywhere, but there only the start of a symbol is
    // believed.
    const unsigned step = block.kind == BlockKind::Object && reach_ == Reach::All ? 1 : word;
    for (std::uint64_t offset = misalignment % step; offset + word <= bytes.size();
         offset += step) {
      const std::uint64_t value = Reader(bytes, image_.big_endian, offset).number(word);
      if (value < lowest || value > highest) {
        continue;
      }
      if (offset % word == misalignment) {
        add(block.start + offset, {image_.place_pointed_to(value), {}}, field_of_width(word),
            Use::Address, block.kind != BlockKind::Slot);
      } else if (const Place place = image_.place_at(value); is_symbol_start(place)) {
        add(block.start + offset, {place, {}}, Field::None, Use::Access, true);
      }
    }
  }

  [[nodiscard]] bool is_symbol_start(Place place) const {
    const BlockId id = index_.at(place);
    return id && blocks_[id].symbol && blocks_[id].start + (blocks_[id].thumb ? 1 : 0) == place;
  }

  void add_loader_relocations(const Slice &slice) {
    for (const RelocationTable *table : loader_tables_) {
      const auto relocations =
          within(table->relocations, slice.start, slice.end, &Relocation::site);
      // What the file holds at such a site is a placeholder, or the same address again.
      std::erase_if(found_, [&](const Reference &reference) {
        return reference.use != Use::Implied && !reference.symbol &&
               find_sorted(relocations, reference.site, &Relocation::site) != nullptr;
      });
      for (const Relocation &relocation : relocations) {
        add_relocation(relocation, Use::Address, 0);
      }
    }
  }

  void add_unwind_needs(const Slice &slice) {
    for (const UnwindEntry &entry :
         within(image_.unwind, slice.start, slice.end, &UnwindEntry::function)) {
      add(entry.function, {entry.exception_table, {}}, Field::None, Use::Implied);
      add(entry.function, entry.personality, Field::None, Use::Implied);
    }
  }

  const Image &image_;
  const Blocks &blocks_;
  const BlockIndex &index_;
  Reach reach_;
  std::span<const RelocationTable *const> loader_tables_;
  std::unique_ptr<Scanner> scanner_;
  std::vector<Operand> operands_;
  std::vector<Reference> found_;
  bool exact_ = false;      ///< The slice has static relocations, so nothing needs guessing.
  bool forwarding_ = false; ///< The slice is stubs or slots, whose target pays for them.
};

} // namespace

std::vector<Reference> find_references(const Image &image, const Blocks &outline,
                                       const BlockIndex &index, Reach reach, Workers workers) {
  std::vector<const RelocationTable *> loader_tables;
  for (const RelocationTable &table : image.relocation_tables) {
    if (!table.target) {
      loader_tables.push_back(&table);
    }
  }
  const std::vector<Slice> slices = cut_slices(image, outline, index);
  std::vector<std::vector<Reference>> found(slices.size());
  std::vector<std::optional<Finder>> finders(workers.count());
  workers.for_each(slices.size(), [&](std::size_t task, std::size_t worker) {
    std::optional<Finder> &finder = finders[worker];
    found[task] = (finder ? *finder : finder.emplace(image, outline, index, reach, loader_tables))
                      .find(slices[task]);
  });
  return concatenate(std::move(found));
}

} // namespace tare
