#include "report/html/ledger.h"

#include "base/adjacency.h"
#include "base/phase.h"
#include "report/printable.h"

#include <ranges>

namespace tare {
namespace {

constexpr std::size_t long_name = 48;

/// Whether one symbol's bytes can have several labels in a view.
bool labels_spots(View view) {
  using enum View;
  return view == Segment || view == Section || view == Kind || view == Region || view == Inline;
}

std::string format_label(View view, std::string_view text, Demangler &demangler) {
  return view == View::Symbol ? demangler.demangle(text) : std::string(text);
}

/// Calls `visit(index, name)` for each of `texts`, in parallel.
void for_each_name(View view, const std::vector<std::string_view> &texts, Workers workers,
                   llvm::function_ref<void(std::size_t, const std::string &)> visit) {
  std::vector<Demangler> demanglers(workers.count());
  workers.for_slices(texts.size(), 1024,
                     [&](std::size_t begin, std::size_t end, std::size_t worker) {
                       for (std::size_t index = begin; index < end; ++index) {
                         visit(index, format_label(view, texts[index], demanglers[worker]));
                       }
                     });
}

/// Whether each of `rows` has a label that matches the filter. Empty if there is no filter.
std::vector<bool> match_rows(const auto &rows, const Ledger::Texts &get_texts,
                             const PageOptions &options, Workers workers) {
  std::vector<bool> row_matches(options.filter ? rows.size() : 0);
  for (std::size_t column = 0; options.filter && column < rows.views.size(); ++column) {
    const View view = rows.views[column];
    if (std::ranges::count(options.filtered, view) == 0) {
      continue;
    }
    const std::vector<std::string_view> texts = get_texts(view);
    std::vector<std::uint8_t> label_matches(texts.size());
    for_each_name(view, texts, workers, [&](std::size_t index, const std::string &name) {
      label_matches[index] = options.filter(name) ? 1 : 0;
    });
    for (const auto row : rows.ids()) {
      row_matches[row.value] =
          row_matches[row.value] || label_matches[rows[row][column].value] != 0;
    }
  }
  return row_matches;
}

/// The labels of one view, as they are shown.
struct Names {
  std::vector<std::string> texts;
  std::vector<std::string> briefs; ///< Empty for a name that is short as it is.
  Table<LabelId, std::uint32_t> index_of;
};

/// A label that is not `is_included` gets index 0. Only symbols are shown for a row without
/// entries, as links of a chain, so only they need a placeholder there; in another view it would
/// count as one more input or section.
Names name_labels(View view, const std::vector<std::string_view> &texts,
                  const std::vector<bool> &is_included, Workers workers) {
  Names names;
  Interner<LabelId> distinct;
  std::vector<std::string_view> kept;
  const auto excluded_count = static_cast<std::size_t>(std::ranges::count(is_included, false));
  if (excluded_count != 0 && (view == View::Symbol || excluded_count == texts.size())) {
    kept.push_back(filtered_out_label);
  }
  for (std::size_t label = 0; label < texts.size(); ++label) {
    const std::size_t index = !is_included[label] ? 0
                              : view == View::Symbol
                                  ? kept.size()
                                  : distinct.intern_without_copy(texts[label]).value;
    names.index_of.push_back(static_cast<std::uint32_t>(index));
    if (is_included[label] && index == kept.size()) {
      kept.push_back(texts[label]);
    }
  }
  names.texts.resize(kept.size());
  names.briefs.resize(kept.size());
  for_each_name(view, kept, workers, [&](std::size_t index, const std::string &name) {
    names.texts[index] = printable(name);
    if (view == View::Symbol && name.size() > long_name && is_mangled(kept[index])) {
      names.briefs[index] = abridged(names.texts[index]);
    }
  });
  return names;
}

} // namespace

std::vector<View> page_views(const std::vector<View> &by, bool with_debug_info) {
  // From coarse to fine, as a snapshot's rollup is smallest that way.
  using enum View;
  std::vector views{Input, Member, Unit, Source, Namespace, Scope, Symbol, Section, Region, Kind};
  std::erase_if(views,
                [&](View view) { return !with_debug_info && needs_of({&view, 1}).debug.any(); });
  for (const View view : by) {
    if (std::ranges::count(views, view) == 0) {
      views.push_back(view);
    }
  }
  return views;
}

std::vector<std::string_view> texts_of(const Interner<LabelId> &labels) {
  std::vector<std::string_view> texts;
  texts.reserve(labels.size());
  for (const LabelId id : labels.ids()) {
    texts.push_back(labels[id]);
  }
  return texts;
}

Ledger::Ledger(const std::vector<View> &views, std::size_t sides) : sides_(sides) {
  for (const View view : views) {
    (labels_spots(view) ? spots.views : items.views).push_back(view);
  }
}

void Ledger::charge(ItemId item, SpotId spot, std::size_t side, Sizes sizes) {
  if (sizes != Sizes()) {
    charges_.push_back({item, spot, static_cast<std::uint32_t>(side), sizes});
  }
}

FilterResult Ledger::write(Page &page, const Texts &texts, const PageOptions &options,
                           Workers workers) const {
  const std::vector<bool> item_matches = match_rows(items, texts, options, workers);
  const std::vector<bool> spot_matches = match_rows(spots, texts, options, workers);
  const auto is_included = [&](const Charge &charge) {
    return !options.filter || item_matches[charge.item.value] || spot_matches[charge.spot.value];
  };
  Page entries;
  auto excluded_sizes = workers.start(
      [&] { return phase("entries", [&] { return write_entries(entries, is_included); }); });
  std::vector<bool> included_items(item_matches.size());
  std::vector<bool> included_spots(spot_matches.size());
  if (options.filter) {
    for (const Charge &charge : charges_ | std::views::filter(is_included)) {
      included_items[charge.item.value] = true;
      included_spots[charge.spot.value] = true;
    }
  }
  FilterResult result;
  const auto write_rows = [&](std::string_view table, const auto &rows,
                              const std::vector<bool> &included_rows) {
    for (std::size_t column = 0; column < rows.views.size(); ++column) {
      const View view = rows.views[column];
      const std::string_view title = view_names[static_cast<std::size_t>(view)];
      const std::vector<std::string_view> labels = texts(view);
      std::vector<bool> included_labels(labels.size(), !options.filter);
      for (const auto row : rows.ids()) {
        if (options.filter && included_rows[row.value]) {
          included_labels[rows[row][column].value] = true;
        }
      }
      const Names names = name_labels(view, labels, included_labels, workers);
      page.lines(fmt::format("names.{}", title), names.texts);
      if (view == View::Symbol) {
        page.lines("briefs", names.briefs);
      } else if (view == View::Input) {
        result.input_names = names.texts;
      }
      // Neighbours mostly have the same label or the next, so steps deflate far better than labels.
      Numbers steps = page.numbers(fmt::format("{}.{}", table, title));
      std::uint64_t previous = 0;
      for (const auto row : rows.ids()) {
        const std::uint64_t index = names.index_of[rows[row][column]];
        steps.add(index >= previous ? 2 * (index - previous) : (2 * (previous - index)) - 1);
        previous = index;
      }
    }
  };
  write_rows("spot", spots, included_spots);
  phase("names", [&] { write_rows("item", items, included_items); });
  result.excluded_sizes = excluded_sizes.get();
  page.take(std::move(entries));
  return result;
}

Sizes Ledger::write_entries(Page &page, llvm::function_ref<bool(const Charge &)> wanted) const {
  const Adjacency<ItemId, const Charge *> by_item(items.size(), [&](auto emit) {
    for (const Charge &charge : charges_) {
      emit(charge.item, &charge);
    }
  });
  Numbers counts = page.numbers("entry.counts");
  Numbers spot_column = page.numbers("entry.spot");
  std::vector<std::pair<Numbers, Numbers>> columns;
  for (std::size_t side = 0; side < sides_; ++side) {
    // The order in which arguments are worked out is the compiler's choice.
    const Numbers file = page.numbers(fmt::format("entry.file.{}", side));
    columns.emplace_back(file, page.numbers(fmt::format("entry.memory.{}", side)));
  }
  Sizes left_out;
  std::vector<const Charge *> charges;
  std::vector<Sizes> sums(sides_);
  for (const ItemId item : items.ids()) {
    charges.clear();
    for (const Charge *charge : by_item[item]) {
      if (wanted(*charge)) {
        charges.push_back(charge);
      } else if (charge->side == 0) {
        left_out += charge->sizes;
      }
    }
    std::ranges::sort(charges, {}, &Charge::spot);
    std::uint64_t count = 0;
    for (auto next = charges.begin(); next != charges.end(); ++count) {
      const SpotId spot = (*next)->spot;
      for (; next != charges.end() && (*next)->spot == spot; ++next) {
        sums[(*next)->side] += (*next)->sizes;
      }
      spot_column.add(spot.value);
      for (std::size_t side = 0; side < sides_; ++side) {
        const auto [file, memory] = std::exchange(sums[side], {});
        columns[side].first.add(file);
        // Mostly it is 0 or the same as in the file, which 1 stands for.
        columns[side].second.add(memory == 0 ? 0 : memory == file ? 1 : memory + 1);
      }
    }
    counts.add(count);
  }
  return left_out;
}

} // namespace tare
