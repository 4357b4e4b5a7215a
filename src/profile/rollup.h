// Sums atoms into a tree of labels, one level for each view.
#pragma once

#include "profile/views.h"

#include <functional>

namespace tare {

/// A finished row. Its rows, if it has any, sum to it.
struct Row {
  std::string name;
  std::string symbol; ///< The mangled name, where it differs.
  Sizes sizes;
  std::uint64_t count = 0;
  std::vector<Row> rows;
};

enum class SortKey : std::uint8_t { Larger, File, Memory };
/// What rows are ranked by, largest first.
std::pair<std::uint64_t, std::uint64_t> weight_of(Sizes sizes, SortKey key);

struct RowChoice {
  std::size_t limit = 0; ///< Rows for each parent; 0 for all. The rest become one row.
  SortKey sort = SortKey::Larger;
  /// If set, keeps only the bytes that have a label that passes. Called from several threads.
  std::function<bool(std::string_view)> filter;
  /// Shows only names from the program, and no row for the rest, so that rows do not sum.
  bool names_only = false;
};

class Rollup {
public:
  explicit Rollup(std::vector<View> views) : views_(std::move(views)), nodes_(1) {}

  void add(const Profile &profile, Workers workers);
  /// The result does not depend on how profiles were shared out between rollups.
  void merge(const Rollup &other);
  /// Calls `visit` for each innermost row, with its label in every view. Symbols stay mangled.
  void
  for_each_leaf(const std::function<void(std::span<const std::string_view>, Sizes)> &visit) const;
  [[nodiscard]] Sizes total() const { return nodes_.front().sizes; }
  [[nodiscard]] Row finish(const RowChoice &choice, Workers workers) const;

private:
  using NodeId = Id<struct RollupNode>;
  struct Node {
    NodeId parent;
    LabelId label;
    Sizes sizes;
    std::uint64_t count = 0;
    std::uint64_t last_counted = 0; ///< The section, segment or member that was counted last.
    std::uint32_t depth = 0;
    NodeId first_child; ///< Most deep nodes have only one, and then need no entry in `children_`.
  };
  class Finisher;

  /// Whether the rows at a depth count symbols, as opposed to sections, segments or members.
  [[nodiscard]] bool counts_symbols(std::size_t depth) const;
  NodeId child(NodeId parent, LabelId label);
  void add_run(const Profile &profile, const Atom &atom, std::span<const LabelId> path,
               bool defines);
  void merge_tree(const Rollup &other, bool to_namespaces);

  std::vector<View> views_;
  Labels labels_;
  Table<NodeId, Node> nodes_;
  Table<LabelId, NodeId> top_level_;
  llvm::DenseMap<std::pair<std::uint32_t, std::uint32_t>, NodeId> children_;
  std::uint64_t profiles_ = 0;
  std::vector<SharedBytes> files_; ///< Labels point into these.
};

} // namespace tare
