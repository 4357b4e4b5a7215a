#include "profile/literals.h"

#include "base/sorted.h"

namespace tare {
namespace {

/// A place in unnamed data that something refers to.
struct Entrance {
  Place place;
  Place user;           ///< The site of one reference that takes its address, if any does.
  bool indexed = false; ///< Its address is taken, so its users may read on past it.
};

bool is_text(std::uint8_t byte) {
  return byte >= ' ' ? byte != 0x7f && byte < 0xf5 : (byte >= '\a' && byte <= '\r') || byte == 0x1b;
}

/// The size, with its NUL, of the string that `bytes` starts with; or 0.
std::uint64_t string_size(Bytes bytes) {
  const auto end = std::ranges::find_if_not(bytes, is_text);
  return end != bytes.end() && *end == 0 ? static_cast<std::uint64_t>(end - bytes.begin()) + 1 : 0;
}

bool all_zero(Bytes bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

/// Whether the bytes are NUL-terminated strings, long enough on average not to be numbers.
bool is_strings(Bytes bytes) {
  std::size_t letters = 0;
  std::size_t strings = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != 0 && !is_text(bytes[at])) {
      return false;
    }
    letters += bytes[at] != 0 && bytes[at] < 0x80 ? 1 : 0;
    strings += bytes[at] == 0 && at != 0 && bytes[at - 1] != 0 ? 1 : 0;
  }
  return strings != 0 && letters >= 3 * strings && bytes.back() == 0;
}

std::vector<Entrance> find_entrances(const Blocks &outline, const BlockIndex &index,
                                     const std::vector<Reference> &references) {
  std::vector<Entrance> entrances;
  for (const Reference &reference : references) {
    const BlockId target = reference.use == Use::Call ? BlockId() : index.at(reference.target);
    if (target && outline[target].kind == BlockKind::Unknown) {
      const bool indexed = reference.use != Use::Access;
      // Code often loads one address many times in a row.
      if (entrances.empty() || entrances.back().place != reference.target ||
          entrances.back().indexed != indexed) {
        entrances.push_back({reference.target, reference.site, indexed});
      }
    }
  }
  std::ranges::sort(entrances, {}, [](const Entrance &entrance) {
    return std::tuple(entrance.place, !entrance.indexed, entrance.user);
  });
  entrances.erase(std::ranges::unique(entrances, {}, &Entrance::place).begin(), entrances.end());
  return entrances;
}

class Cutter {
public:
  Cutter(const Image &image, const Blocks &outline, const BlockIndex &index,
         std::vector<Reference> &references)
      : image_(image), outline_(outline), index_(index), references_(references) {}

  Blocks run() {
    const std::vector<Entrance> entrances = find_entrances(outline_, index_, references_);
    blocks_.reserve(outline_.size() + entrances.size() + (entrances.size() / 8));
    auto next = entrances.begin();
    for (const Block &block : outline_) {
      if (block.kind != BlockKind::Unknown) {
        blocks_.add(block);
        continue;
      }
      const auto first = next;
      next = std::find_if(next, entrances.end(),
                          [&](const Entrance &entrance) { return entrance.place >= block.end(); });
      cut(block, {first, next});
    }
    const auto scanned = std::ssize(references_);
    append(references_, table_entries_);
    std::ranges::inplace_merge(references_, references_.begin() + scanned, {}, &Reference::site);
    return std::move(blocks_);
  }

private:
  void add(Place start, std::uint64_t size, BlockKind kind, Evidence evidence) {
    Block block;
    block.start = start;
    block.size = size;
    block.kind = kind;
    block.evidence = evidence;
    blocks_.add(block);
  }

  [[nodiscard]] bool holds_reference(Place start, Place end) const {
    const auto found = std::ranges::lower_bound(references_, start, {}, &Reference::site);
    return found != references_.end() && found->site < end;
  }

  void add_unreferenced(Place start, Place end) {
    const Section &section = image_.section_of(start);
    const Bytes bytes = image_.bytes_at(start, end - start);
    const bool has_pointers =
        start < end && section.content != Content::Zeroed && holds_reference(start, end);
    if (start == end || (end - start < std::max<std::uint64_t>(section.alignment, 32) &&
                         all_zero(bytes) && !has_pointers)) {
      return;
    }
    const bool text = !has_pointers && is_strings(bytes);
    add(start, end - start, text ? BlockKind::Strings : BlockKind::Unknown,
        text ? Evidence::Text : Evidence::None);
  }

  /// In an object, each entry's addend also holds its distance from the start of the table.
  std::uint64_t object_table_size(Place table, std::uint64_t room) {
    std::uint64_t size = 0;
    const auto relocations = image_.relocations_in(table.section());
    for (auto entry = std::ranges::lower_bound(references_, table, {}, &Reference::site);
         entry != references_.end() && entry->site == table + size && size + 4 <= room;
         ++entry, size += 4) {
      const Relocation *relocation = find_sorted(relocations, entry->site, &Relocation::site);
      if (relocation == nullptr || relocation->kind != RelocationKind::Relative ||
          entry->field != Field::Bits32) {
        break;
      }
      entry->target = image_.target_of(*relocation, -static_cast<std::int64_t>(size)).place;
      entry->excess = 0;
    }
    return size;
  }

  /// Position-independent switches and lookup tables hold offsets from their own start.
  std::uint64_t linked_table_size(const Entrance &table, std::uint64_t room) {
    const BlockId user = index_.at(table.user);
    if (!user || image_.section_of(table.user).content != Content::Code ||
        holds_reference(table.place, table.place + 4)) {
      return 0;
    }
    const std::size_t first = table_entries_.size();
    const bool from_slots = image_.cpu == Cpu::I386;
    const std::uint64_t address =
        from_slots ? image_.linkage.slots_base : image_.address_of(table.place);
    bool jumps_back = false;
    std::optional<Content> content;
    for (Reader entries(image_.bytes_at(table.place, room), image_.big_endian);
         entries.remaining() >= 4;) {
      Reference entry;
      entry.site = table.place + entries.offset();
      entry.field = Field::Bits32;
      entry.target =
          image_.place_at(address + static_cast<std::uint64_t>(entries.signed_number(4)));
      const Content found = image_.section_of(entry.target).content;
      const bool to_string = found == Content::Constants && entry.target - table.place >= room &&
                             string_size(image_.bytes_at(entry.target, 4096)) != 0;
      if ((found != Content::Code && !to_string) || content.value_or(found) != found) {
        break;
      }
      content = found;
      entry.use = to_string ? Use::Address : Use::Call;
      entry.guessed = to_string;
      jumps_back = jumps_back || index_.at(entry.target) == user;
      table_entries_.push_back(entry);
    }
    const std::uint64_t size = 4 * (table_entries_.size() - first);
    // Small numbers also land on strings, so such a table must fill its room.
    const bool lookup = content == Content::Constants && size >= 12 &&
                        all_zero(image_.bytes_at(table.place + size, room - size));
    if (!jumps_back && !lookup) {
      table_entries_.resize(first);
      return 0;
    }
    return size;
  }

  /// `room` reaches the next entrance; a string may run on, since linkers merge string tails.
  std::uint64_t literal_size(const Entrance &entrance, std::uint64_t room, Place gap_end) {
    const Place start = entrance.place;
    if (!entrance.indexed) {
      constexpr std::uint64_t widest_load = 64;
      return room <= widest_load ? room : 16;
    }
    if (image_.section_of(start).writable) {
      return room;
    }
    if (const std::uint64_t size =
            image_.linked() ? linked_table_size(entrance, room) : object_table_size(start, room)) {
      return size;
    }
    const std::uint64_t size = string_size(image_.bytes_at(start, gap_end - start));
    // A few letters may be the start of a table of numbers, unless more text or nothing follows.
    const Bytes rest = size < room ? image_.bytes_at(start + size, room - size) : Bytes();
    const bool is_string = size > 4 || (size > 1 && (all_zero(rest) || is_strings(rest)));
    return is_string && !holds_exact_reference(start, start + size) ? size : room;
  }

  [[nodiscard]] bool holds_exact_reference(Place start, Place end) const {
    return (image_.position_independent || !image_.linked()) &&
           image_.section_of(start).content != Content::Zeroed && holds_reference(start, end);
  }

  void cut(const Block &gap, std::span<const Entrance> entrances) {
    if (image_.section_of(gap.start).content == Content::Code && !gap.symbol) {
      cut_in_code(gap, entrances);
      return;
    }
    Place covered = gap.start;
    if (gap.symbol) {
      const auto other = std::ranges::upper_bound(entrances, gap.start, {}, &Entrance::place);
      covered = other == entrances.end() ? gap.end() : other->place;
      Block &labelled = blocks_[blocks_.add(gap)];
      labelled.kind = BlockKind::Object;
      labelled.size = covered - gap.start;
    }
    for (std::size_t index = 0; index < entrances.size(); ++index) {
      const Entrance &entrance = entrances[index];
      if (entrance.place < covered) {
        continue;
      }
      add_unreferenced(covered, entrance.place);
      const Place next = index + 1 < entrances.size() ? entrances[index + 1].place : gap.end();
      add(entrance.place, literal_size(entrance, next - entrance.place, gap.end()),
          BlockKind::Literal, Evidence::SeveralUsers);
      covered = blocks_.back().end();
    }
    add_unreferenced(covered, gap.end());
  }

  /// Firmware keeps its strings among its code. Anything else there may be instructions.
  void cut_in_code(const Block &gap, std::span<const Entrance> entrances) {
    Place covered = gap.start;
    for (const Entrance &entrance : entrances) {
      const std::uint64_t size =
          string_size(image_.bytes_at(entrance.place, gap.end() - entrance.place));
      const bool among_strings = entrance.place - covered < 4 && covered != gap.start;
      if (entrance.place >= covered && size > (among_strings ? 0 : 4) && image_.cpu != Cpu::X64) {
        add_unreferenced(covered, entrance.place);
        add(entrance.place, size, BlockKind::Literal, Evidence::SeveralUsers);
        covered = entrance.place + size;
      }
    }
    add_unreferenced(covered, gap.end());
  }

  const Image &image_;
  const Blocks &outline_;
  const BlockIndex &index_;
  std::vector<Reference> &references_;
  std::vector<Reference> table_entries_;
  Blocks blocks_;
};

} // namespace

Blocks cut_literals(const Image &image, const Blocks &outline, const BlockIndex &index,
                    std::vector<Reference> &references) {
  return Cutter(image, outline, index, references).run();
}

} // namespace tare
