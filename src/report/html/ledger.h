// Every byte of a page, labelled in all the page's views, so that a browser can regroup them.
//
// An item is a symbol, or bytes that have no name; most views label it as a whole. A spot is where
// in the file some of its bytes lie. An entry is what one item has in one spot.
#pragma once

#include "report/html/page.h"

namespace tare {

using ItemId = Id<struct Item>;
using SpotId = Id<struct Spot>;

/// The views of a page: the usual ones, and those that `by` adds.
std::vector<View> page_views(const std::vector<View> &by, bool with_debug_info = true);

std::vector<std::string_view> texts_of(const Interner<LabelId> &labels);

/// Items or spots: rows with a label in each of some views.
template <class RowId> class LabelledRows {
public:
  std::vector<View> views;

  RowId add(std::span<const LabelId> row) {
    labels_.insert(labels_.end(), row.begin(), row.end());
    return RowId(size() - 1);
  }
  /// The one row that is shared by all with these labels.
  RowId shared(std::span<const LabelId> row) {
    if (!last_shared_ || !std::ranges::equal(row, (*this)[last_shared_])) {
      const RowId key =
          keys_.intern({reinterpret_cast<const char *>(row.data()), row.size_bytes()});
      last_shared_ = shared_.holds(key) ? shared_[key] : shared_.emplace_back(add(row));
    }
    return last_shared_;
  }
  [[nodiscard]] std::size_t size() const { return labels_.size() / views.size(); }
  [[nodiscard]] IdRange<RowId> ids() const { return {RowId(0), RowId(size())}; }
  std::span<const LabelId> operator[](RowId id) const {
    return std::span(labels_).subspan(id.value * views.size(), views.size());
  }

private:
  std::vector<LabelId> labels_;
  Interner<RowId> keys_;
  Table<RowId, RowId> shared_;
  RowId last_shared_;
};

/// Replaces a name that the filter excludes, where the page must still refer to its row.
constexpr std::string_view filtered_out_label = "[filtered out]";

struct FilterResult {
  Sizes excluded_sizes;                 ///< Of the first side.
  std::vector<std::string> input_names; ///< Printable; of the inputs that still have entries.
};

class Ledger {
public:
  /// The text of each label of a view. Symbols are mangled, and only they need be distinct.
  using Texts = std::function<std::vector<std::string_view>(View)>;

  /// An entry has sizes on each of several sides: one for each build, or its cost and its kinds of
  /// waste.
  Ledger(const std::vector<View> &views, std::size_t sides);

  LabelledRows<ItemId> items;
  LabelledRows<SpotId> spots;

  void charge(ItemId item, SpotId spot, std::size_t side, Sizes sizes);

  /// With a filter, only the entries with a label that passes are written, and only the labels of
  /// those entries.
  FilterResult write(Page &page, const Texts &texts, const PageOptions &options,
                     Workers workers) const;

private:
  struct Charge {
    ItemId item;
    SpotId spot;
    std::uint32_t side = 0;
    Sizes sizes;
  };
  Sizes write_entries(Page &page, llvm::function_ref<bool(const Charge &)> wanted) const;

  std::size_t sides_;
  std::deque<Charge> charges_;
};

} // namespace tare
