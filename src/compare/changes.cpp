#include "compare/changes.h"

#include "base/adjacency.h"
#include "base/sorted.h"
#include "compare/label_matching.h"

#include <fmt/core.h>

namespace tare {
namespace {

using RowId = Id<struct ChangeNode>;

Status status_of(std::span<const Sizes> sizes) {
  if (std::ranges::adjacent_find(sizes, std::not_equal_to()) == sizes.end()) {
    return Status::Unchanged;
  }
  return sizes.front() == Sizes()  ? Status::Added
         : sizes.back() == Sizes() ? Status::Removed
                                   : Status::Changed;
}

/// How far apart the largest and smallest build are.
Sizes spread_of(std::span<const Sizes> sizes) {
  const auto [least_file, most_file] = std::ranges::minmax(sizes, {}, &Sizes::file);
  const auto [least_memory, most_memory] = std::ranges::minmax(sizes, {}, &Sizes::memory);
  return {most_file.file - least_file.file, most_memory.memory - least_memory.memory};
}

class Tree {
public:
  Tree(std::span<const Snapshot> builds, const std::vector<View> &views, const RowChoice &choice,
       Workers workers)
      : views_(views), choice_(choice), builds_(builds.size()), nodes_(1), sizes_(builds_) {
    for (const View view : views) {
      levels_.push_back(match_labels(builds, view, workers));
    }
    for (std::size_t build = 0; build < builds_; ++build) {
      add_leaves(builds[build].leaves, build);
    }
    children_ = {nodes_.size(), [&](auto emit) {
                   for (const RowId id : IdRange<RowId>{RowId(1), nodes_.next_id()}) {
                     emit(nodes_[id].parent, id);
                   }
                 }};
  }

  Changes finish() {
    Changes changes;
    const auto total = sizes_of(RowId(0));
    changes.root.sizes.assign(total.begin(), total.end());
    add_rows(changes.root, RowId(0), 0);
    for (const RowId id : children_[RowId(0)]) {
      StatusTotal &sum = changes.by_status[static_cast<std::size_t>(status_of_row(id))];
      ++sum.count;
      sum.before += sizes_of(id).front();
      sum.after += sizes_of(id).back();
    }
    return changes;
  }

private:
  struct Node {
    RowId parent;
    LabelId label;
  };

  [[nodiscard]] std::span<const Sizes> sizes_of(RowId id) const {
    return std::span(sizes_).subspan(id.value * builds_, builds_);
  }

  bool passes(std::size_t level, LabelId label) {
    const auto [entry, added] =
        passes_.try_emplace({static_cast<std::uint32_t>(level), label.value}, false);
    if (added) {
      entry->second = choice_.filter(shown_name(level, label));
    }
    return entry->second;
  }

  std::string shown_name(std::size_t level, LabelId label) {
    const std::string_view text = levels_[level].texts[label];
    return views_[level] == View::Symbol ? demangler_.demangle(text) : std::string(text);
  }

  void add_leaves(const Leaves &leaves, std::size_t build) {
    std::vector<LabelId> path(views_.size());
    for (std::size_t leaf = 0; leaf < leaves.sizes.size(); ++leaf) {
      bool wanted = !choice_.filter;
      for (std::size_t level = 0; level < path.size(); ++level) {
        path[level] = levels_[level].of_leaf[build][leaf];
        wanted = wanted || passes(level, path[level]);
      }
      if (!wanted) {
        continue;
      }
      RowId id(0);
      sizes_[build] += leaves.sizes[leaf];
      for (const LabelId label : path) {
        const auto [entry, added] = ids_.try_emplace({id.value, label.value}, nodes_.next_id());
        if (added) {
          nodes_.add({id, label});
          sizes_.resize(sizes_.size() + builds_);
        }
        id = entry->second;
        sizes_[(id.value * builds_) + build] += leaves.sizes[leaf];
      }
    }
  }

  [[nodiscard]] bool is_unchanged(RowId id) const {
    return status_of(sizes_of(id)) == Status::Unchanged &&
           std::ranges::all_of(children_[id], [&](RowId child) { return is_unchanged(child); });
  }

  /// Changes inside a row may cancel out.
  [[nodiscard]] Status status_of_row(RowId id) const {
    const Status status = status_of(sizes_of(id));
    return status == Status::Unchanged && !is_unchanged(id) ? Status::Changed : status;
  }

  void add_lump(ChangeRow &parent, std::span<const RowId> ids, std::string name,
                Status status) const {
    if (ids.empty()) {
      return;
    }
    ChangeRow &lump = parent.rows.emplace_back(
        ChangeRow{std::move(name), "", std::vector<Sizes>(builds_), status, {}});
    for (const RowId id : ids) {
      std::ranges::transform(lump.sizes, sizes_of(id), lump.sizes.begin(), std::plus());
    }
  }

  void add_rows(ChangeRow &row, RowId parent, std::size_t level) {
    std::vector<RowId> ranked(children_[parent].begin(), children_[parent].end());
    const auto changed = static_cast<std::size_t>(
        std::ranges::partition(ranked, [&](RowId id) { return !is_unchanged(id); }).begin() -
        ranked.begin());
    const std::size_t shown = choice_.limit == 0 ? ranked.size() : std::min(choice_.limit, changed);
    std::ranges::partial_sort(
        ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(shown),
        choice_.limit == 0 ? ranked.end() : ranked.begin() + static_cast<std::ptrdiff_t>(changed),
        [&](RowId left, RowId right) {
          const auto order = weight_of(spread_of(sizes_of(left)), choice_.sort) <=>
                             weight_of(spread_of(sizes_of(right)), choice_.sort);
          return order != 0 ? order > 0
                            : levels_[level].texts[nodes_[left].label] <
                                  levels_[level].texts[nodes_[right].label];
        });
    for (const RowId id : std::span(ranked).first(shown)) {
      const auto sizes = sizes_of(id);
      ChangeRow &child = row.rows.emplace_back(ChangeRow{shown_name(level, nodes_[id].label),
                                                         "",
                                                         {sizes.begin(), sizes.end()},
                                                         status_of_row(id),
                                                         {}});
      if (const std::string_view text = levels_[level].texts[nodes_[id].label];
          text != child.name) {
        child.symbol = text;
      }
      add_rows(child, id, level + 1);
    }
    if (choice_.limit != 0) {
      add_lump(row, std::span(ranked).first(changed).subspan(shown), others_label(changed - shown),
               Status::Mixed);
      add_lump(row, std::span(ranked).subspan(changed),
               fmt::format("[{} unchanged]", ranked.size() - changed), Status::Unchanged);
    }
  }

  using Key = std::pair<std::uint32_t, std::uint32_t>;
  const std::vector<View> &views_;
  const RowChoice &choice_;
  std::size_t builds_;
  std::vector<MatchedLabels> levels_;
  Table<RowId, Node> nodes_;
  std::vector<Sizes> sizes_; ///< For each node, one for each build.
  llvm::DenseMap<Key, RowId> ids_;
  llvm::DenseMap<Key, bool> passes_;
  Adjacency<RowId, RowId> children_;
  Demangler demangler_;
};

} // namespace

Changes find_changes(std::span<const Snapshot> builds, const std::vector<View> &views,
                     const RowChoice &choice, Workers workers) {
  return Tree(builds, views, choice, workers).finish();
}

} // namespace tare
