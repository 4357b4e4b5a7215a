#include "profile/outline.h"

#include "arch/scanner.h"
#include "base/interner.h"
#include "base/names.h"
#include "base/sorted.h"

#include <array>

namespace tare {
namespace {

/// Something that says a block starts here. A size of 0 runs up to the next anchor.
struct Anchor {
  Place start;
  std::uint64_t size = 0;
  SymbolId symbol;
  std::uint32_t rank = 0; ///< Among anchors at one place, the lowest gives the name.
};
constexpr std::uint32_t unnamed_rank = 1U << 31;

/// Linkers and scripts define names for the bounds of a section, which own none of its bytes.
bool is_boundary(std::string_view name) {
  static constexpr auto prefixes =
      std::to_array<std::string_view>({"__start_", "__stop_", "__bss_", "_GLOBAL_OFFSET_TABLE_",
                                       "__global_pointer$", "__TMC_", "__GNU_EH"});
  static constexpr auto suffixes =
      std::to_array<std::string_view>({"_end", "_end__", "_END__", "_start__", "_BEGIN__", "edata",
                                       "etext", "_sdata", "_sbss", "_ebss", "_sidata"});
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); }) ||
         std::ranges::any_of(suffixes, [&](auto suffix) { return name.ends_with(suffix); });
}

bool names_a_block(const Image &image, const Symbol &symbol) {
  if (!symbol.place || symbol.type > SymbolType::Object || symbol.name.empty() ||
      symbol.name.starts_with(".L")) {
    return false;
  }
  const Section &section = image.section_of(symbol.place);
  return section.holds_blocks() && section.role == Role::None &&
         (symbol.size != 0 || symbol.type == SymbolType::Function || !is_boundary(symbol.name));
}

/// Prefers a sized, public, plain name: `malloc` over `__libc_malloc`.
std::uint32_t rank_of(const Symbol &symbol) {
  const auto underscores = static_cast<std::uint32_t>(symbol.name.starts_with("__")  ? 2
                                                      : symbol.name.starts_with('_') ? 1
                                                                                     : 0);
  return (symbol.size == 0 ? 1U << 8 : 0) | (symbol.type == SymbolType::Label ? 1U << 7 : 0) |
         (symbol.binding == Binding::Local ? 1U << 6 : 0) | (underscores << 2) |
         (symbol.binding == Binding::Weak ? 2U : 0) | (symbol.dynamic ? 1U : 0);
}

std::vector<Anchor> collect_anchors(const Image &image) {
  std::vector<Anchor> anchors;
  anchors.reserve(image.symbols.size() + (2 * image.unwind.size()));
  for (const SymbolId id : image.symbols.ids()) {
    if (const Symbol &symbol = image.symbols[id]; names_a_block(image, symbol)) {
      anchors.push_back({symbol.place, symbol.size, id, rank_of(symbol)});
    }
  }
  std::ranges::sort(anchors, {}, &Anchor::start);
  const auto merge = [&](std::vector<Anchor> more) {
    sort_by(more, &Anchor::start);
    append(anchors, more);
    std::ranges::inplace_merge(anchors, anchors.end() - std::ssize(more), {}, &Anchor::start);
  };
  std::vector<Anchor> functions;
  std::vector<Anchor> tables;
  for (const UnwindEntry &entry : image.unwind) {
    const Section &code = image.section_of(entry.function);
    if (code.content == Content::Code && code.role == Role::None) {
      functions.push_back({entry.function, entry.function_size, {}, unnamed_rank});
    }
    if (entry.exception_table &&
        image.section_of(entry.exception_table).role == Role::ExceptionTables) {
      tables.push_back({entry.exception_table, 0, {}, unnamed_rank});
    }
  }
  merge(std::move(functions));
  merge(std::move(tables));
  return anchors;
}

class Outliner {
public:
  explicit Outliner(const Image &image) : image_(image) {}

  Blocks run() {
    add_imports();
    const std::vector<Anchor> anchors = collect_anchors(image_);
    blocks_.reserve(blocks_.size() + anchors.size());
    auto next = anchors.begin();
    for (const SectionId id : image_.sections.ids()) {
      const Section &section = image_.sections[id];
      const auto first = next;
      next = std::find_if(next, anchors.end(),
                          [&](const Anchor &anchor) { return anchor.start.section() != id; });
      if (!section.holds_blocks()) {
        continue;
      }
      if (section.role == Role::Stubs) {
        add_stubs(id);
      } else if (section.role >= Role::Slots && section.role <= Role::Finalisers &&
                 !section.bytes.empty()) {
        add_slices({id, 0}, image_.word_size, BlockKind::Slot);
      } else {
        add_anchored(id, {first, next});
      }
    }
    return std::move(blocks_);
  }

private:
  void add_imports() {
    Interner<BlockId> seen;
    for (const SymbolId id : image_.symbols.ids()) {
      const Symbol &symbol = image_.symbols[id];
      if (symbol.undefined &&
          seen.intern_without_copy(without_version(symbol.name)) == blocks_.next_id()) {
        add({}, 0, BlockKind::Import, Evidence::SymbolEntry).symbol = id;
      }
    }
  }

  Block &add(Place start, std::uint64_t size, BlockKind kind, Evidence evidence) {
    Block block;
    block.start = start;
    block.size = size;
    block.kind = kind;
    block.evidence = evidence;
    return blocks_[blocks_.add(block)];
  }

  void add_slices(Place start, std::uint64_t size, BlockKind kind) {
    for (const Place end = image_.end_of(start.section()); start < end; start = start + size) {
      add(start, std::min(size, end - start), kind, Evidence::Section);
    }
  }

  void add_stubs(SectionId id) {
    const std::vector<std::uint64_t> starts = stub_starts(image_, id);
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const std::uint64_t end =
          index + 1 < starts.size() ? starts[index + 1] : image_.sections[id].size;
      add({id, starts[index]}, end - starts[index], BlockKind::Stub, Evidence::Section);
    }
  }

  void add_gap(Place start, Place end) {
    const bool padding = image_.section_of(start).content == Content::Code && start < end &&
                         is_code_padding(image_, image_.bytes_at(start, end - start));
    if (start < end && !padding) {
      add(start, end - start, BlockKind::Unknown, Evidence::None);
    }
  }

  /// Folds the anchors at one place into one, with the best name and the greatest size.
  [[nodiscard]] Anchor fold_aliases(std::span<const Anchor> &anchors) const {
    Anchor best = anchors.front();
    std::uint64_t named_size = 0;
    std::uint64_t unwind_size = 0;
    for (; !anchors.empty() && anchors.front().start == best.start; anchors = anchors.subspan(1)) {
      const Anchor &anchor = anchors.front();
      std::uint64_t &size = anchor.symbol ? named_size : unwind_size;
      size = std::max(size, anchor.size);
      if (anchor.rank < best.rank ||
          (anchor.rank == best.rank && anchor.symbol && anchor.symbol != best.symbol &&
           std::pair(image_.symbols[anchor.symbol].name, anchor.symbol) <
               std::pair(image_.symbols[best.symbol].name, best.symbol))) {
        best = anchor;
      }
    }
    best.size = named_size != 0 ? named_size : unwind_size;
    return best;
  }

  void add_block(const Anchor &anchor, Place start, Place end) {
    const Section &section = image_.section_of(start);
    if (!anchor.symbol) {
      const bool code = section.content == Content::Code;
      add(start, end - start, code ? BlockKind::Function : BlockKind::ExceptionTable,
          code ? Evidence::UnwindBounds : Evidence::ExceptionTable);
      return;
    }
    const Symbol &symbol = image_.symbols[anchor.symbol];
    const bool code = section.content == Content::Code && symbol.type != SymbolType::Object;
    // A data label may be followed by the literals of other code, so references still cut it.
    const BlockKind kind = code               ? BlockKind::Function
                           : anchor.size == 0 ? BlockKind::Unknown
                                              : BlockKind::Object;
    const Evidence evidence = anchor.size == 0 ? Evidence::Label
                              : symbol.dynamic ? Evidence::DynamicSymbol
                                               : Evidence::Symbol;
    Block &block = add(start, end - start, kind, evidence);
    block.symbol = anchor.symbol;
    block.thumb = symbol.thumb;
  }

  void add_anchored(SectionId id, std::span<const Anchor> anchors) {
    const Place section_end = image_.end_of(id);
    Place covered(id, 0);
    while (!anchors.empty()) {
      Anchor anchor = fold_aliases(anchors);
      // An unwind entry may take in the padding before the function that it is for.
      if (!anchor.symbol && !anchors.empty() && anchors.front().symbol &&
          anchors.front().size != 0 && anchors.front().start - anchor.start < anchor.size) {
        anchor.size = anchors.front().start - anchor.start;
        if (is_code_padding(image_, image_.bytes_at(anchor.start, anchor.size))) {
          continue;
        }
      }
      const Place limit = anchors.empty() || anchor.size != 0 ? section_end : anchors.front().start;
      const Place end = anchor.size != 0 && anchor.size < limit - anchor.start
                            ? anchor.start + anchor.size
                            : limit;
      // A name inside a block is an entry point or a field, and shares that block.
      if (end <= covered || anchor.start >= end || (anchor.size == 0 && anchor.start < covered)) {
        continue;
      }
      add_gap(covered, anchor.start);
      add_block(anchor, std::max(covered, anchor.start), end);
      covered = end;
    }
    add_gap(covered, section_end);
  }

  const Image &image_;
  Blocks blocks_;
};

} // namespace

Blocks outline_blocks(const Image &image) { return Outliner(image).run(); }

} // namespace tare
