#include "profile/rollup.h"

#include "base/adjacency.h"
#include "base/sorted.h"

namespace tare {

std::pair<std::uint64_t, std::uint64_t> weight_of(Sizes sizes, SortKey key) {
  const bool by_memory =
      key == SortKey::Memory || (key == SortKey::Larger && sizes.memory > sizes.file);
  return by_memory ? std::pair(sizes.memory, sizes.file) : std::pair(sizes.file, sizes.memory);
}

bool Rollup::counts_symbols(std::size_t depth) const {
  const View view = depth == 0 ? View::Input : views_[depth - 1];
  return view != View::Section && view != View::Segment && view != View::Member &&
         view != View::Input;
}

Rollup::NodeId Rollup::child(NodeId parent, LabelId label) {
  if (top_level_.size() <= label.value) {
    top_level_.resize(2 * labels_.texts.size());
  }
  const NodeId first = nodes_[parent].first_child;
  if (first && nodes_[first].label == label) {
    return first;
  }
  NodeId &slot = !first                ? nodes_[parent].first_child
                 : parent == NodeId(0) ? top_level_[label]
                                       : children_[{parent.value, label.value}];
  if (slot) {
    return slot;
  }
  slot = nodes_.next_id();
  return nodes_.add({parent, label, {}, 0, 0, nodes_[parent].depth + 1, {}});
}

void Rollup::add_run(const Profile &profile, const Atom &atom, std::span<const LabelId> path,
                     bool defines) {
  const Section &section = profile.image.section_of(atom.start);
  const Sizes sizes = section.sizes_of(atom.start.offset(), atom.size);
  if (sizes == Sizes()) {
    return;
  }
  NodeId id(0);
  nodes_[id].sizes += sizes;
  for (std::size_t level = 0; level < path.size(); ++level) {
    id = child(id, path[level]);
    Node &node = nodes_[id];
    node.sizes += sizes;
    const View view = views_[level];
    if (!counts_symbols(level + 1)) {
      const std::uint64_t thing =
          (profiles_ << 32) | (view == View::Section ? atom.start.section().value : 0);
      const bool counts = view != View::Input && !(view == View::Section && section.synthetic);
      node.count += std::exchange(node.last_counted, thing) != thing && counts ? 1 : 0;
    } else {
      node.count += defines ? 1 : 0;
    }
  }
}

void Rollup::add(const Profile &profile, Workers workers) {
  ++profiles_;
  for (const SharedBytes &file : {profile.image.file, profile.debug_file.file}) {
    if (file.owner && (files_.empty() || files_.back().owner != file.owner)) {
      files_.push_back(file);
    }
  }
  std::vector<Labeller> labellers;
  labellers.reserve(views_.size());
  for (const View view : views_) {
    labellers.emplace_back(profile, view, labels_, workers);
  }
  const auto inline_level =
      static_cast<std::size_t>(std::ranges::find(views_, View::Inline) - views_.begin());
  std::vector<LabelId> path(views_.size());
  profile.atoms.for_each(profile.image, [&](const Atom &atom) {
    for (std::size_t level = 0; level < path.size(); ++level) {
      path[level] = labellers[level].label(atom);
    }
    // A symbol is counted where its own bytes start, not at each entry that it pays for.
    if (inline_level == path.size()) {
      add_run(profile, atom, path, is_definition(atom.evidence));
      return;
    }
    labellers[inline_level].for_each_part(atom, [&](const Atom &part, LabelId label) {
      path[inline_level] = label;
      add_run(profile, part, path, is_definition(atom.evidence) && part.start == atom.start);
    });
  });
}

void Rollup::merge_tree(const Rollup &other, bool to_namespaces) {
  append(files_, other.files_);
  labels_.classes.insert(other.labels_.classes.begin(), other.labels_.classes.end());
  // A node is always made after its parent.
  Table<NodeId, NodeId> twin(other.nodes_.size(), NodeId(0));
  for (const NodeId id : other.nodes_.ids()) {
    const Node &node = other.nodes_[id];
    if (node.parent) {
      const std::string_view text = other.labels_.texts[node.label];
      const View view = views_[node.depth - 1];
      const bool cut = to_namespaces && view == View::Namespace;
      twin[id] =
          child(twin[node.parent], labels_.texts.intern(cut ? labels_.namespace_of(text) : text));
    }
    nodes_[twin[id]].sizes += node.sizes;
    nodes_[twin[id]].count += node.count;
  }
}

void Rollup::merge(const Rollup &other) { merge_tree(other, false); }

void Rollup::for_each_leaf(
    const std::function<void(std::span<const std::string_view>, Sizes)> &visit) const {
  std::vector<std::string_view> path(views_.size());
  for (const Node &leaf : nodes_) {
    if (leaf.depth != views_.size()) {
      continue;
    }
    for (const Node *node = &leaf; node->parent; node = &nodes_[node->parent]) {
      const std::string_view text = labels_.texts[node->label];
      path[node->depth - 1] =
          views_[node->depth - 1] == View::Namespace ? labels_.namespace_of(text) : text;
    }
    visit(path, leaf.sizes);
  }
}

/// Filters, ranks and cuts the tree. Only the rows that are shown or filtered get demangled.
class Rollup::Finisher {
public:
  Finisher(const Rollup &rollup, const RowChoice &choice, Workers workers)
      : rollup_(rollup), choice_(choice), workers_(workers), nodes_(rollup.nodes_),
        demanglers_(workers.count()) {}

  Row run() {
    if (choice_.filter) {
      apply_filter();
    }
    children_ = {nodes_.size(), [&](auto emit) {
                   for (const NodeId id : nodes_.ids()) {
                     if (nodes_[id].parent && nodes_[id].sizes != Sizes()) {
                       emit(nodes_[id].parent, id);
                     }
                   }
                 }};
    Row root;
    root.sizes = nodes_.front().sizes;
    add_rows(root, NodeId(0));
    workers_.for_slices(
        mangled_.size(), 256, [&](std::size_t begin, std::size_t end, std::size_t worker) {
          for (Row *row : std::span(mangled_).subspan(begin, end - begin)) {
            if (std::string name = demanglers_[worker].demangle(row->name); name != row->name) {
              row->symbol = std::exchange(row->name, std::move(name));
            }
          }
        });
    return root;
  }

private:
  [[nodiscard]] std::string_view text_of(NodeId id) const {
    return rollup_.labels_.texts[nodes_[id].label];
  }
  [[nodiscard]] bool is_symbol(NodeId id) const {
    return rollup_.views_[nodes_[id].depth - 1] == View::Symbol;
  }

  void apply_filter() {
    Table<NodeId, std::uint8_t> passes(nodes_.size());
    workers_.for_slices(
        nodes_.size(), 1024, [&](std::size_t begin, std::size_t end, std::size_t worker) {
          for (const NodeId id :
               IdRange<NodeId>{NodeId(std::max<std::size_t>(begin, 1)), NodeId(end)}) {
            passes[id] = choice_.filter(is_symbol(id) ? demanglers_[worker].demangle(text_of(id))
                                                      : text_of(id));
          }
        });
    for (const NodeId id : nodes_.ids()) {
      passes[id] = passes[id] != 0 || (nodes_[id].parent && passes[nodes_[id].parent] != 0);
      if (passes[id] == 0) {
        nodes_[id].sizes = {};
        nodes_[id].count = 0;
      }
    }
    for (NodeId id = nodes_.next_id().previous(); id != NodeId(0); id = id.previous()) {
      if (const Node &node = nodes_[id]; passes[node.parent] == 0) {
        nodes_[node.parent].sizes += node.sizes;
        nodes_[node.parent].count +=
            rollup_.counts_symbols(node.depth - 1) && rollup_.counts_symbols(node.depth)
                ? node.count
                : 0;
      }
    }
  }

  void add_rows(Row &row, NodeId id) {
    std::vector<NodeId> ranked(children_[id].begin(), children_[id].end());
    if (choice_.names_only) {
      std::erase_if(ranked, [&](NodeId child) { return text_of(child).starts_with('['); });
    }
    const std::size_t shown =
        choice_.limit == 0 ? ranked.size() : std::min(choice_.limit, ranked.size());
    const auto before = [&](NodeId left, NodeId right) {
      const auto order = weight_of(nodes_[left].sizes, choice_.sort) <=>
                         weight_of(nodes_[right].sizes, choice_.sort);
      return order != 0 ? order > 0 : text_of(left) < text_of(right);
    };
    const auto cut = ranked.begin() + static_cast<std::ptrdiff_t>(shown);
    std::ranges::nth_element(ranked, cut, before);
    std::sort(ranked.begin(), cut, before);
    ranked.resize(choice_.names_only ? shown : ranked.size());
    row.rows.resize(shown + (shown < ranked.size() ? 1 : 0));
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
      const NodeId child = ranked[rank];
      Row &into = row.rows[std::min(rank, shown)];
      into.sizes += nodes_[child].sizes;
      into.count += std::max<std::uint64_t>(nodes_[child].count, 1);
      if (rank < shown) {
        into.name = text_of(child);
        if (is_symbol(child)) {
          mangled_.push_back(&into);
        }
        add_rows(into, child);
      }
    }
    if (const std::size_t others = ranked.size() - shown; others != 0) {
      row.rows.back().name = others_label(others);
    }
  }

  const Rollup &rollup_;
  const RowChoice &choice_;
  Workers workers_;
  Table<NodeId, Node> nodes_;
  std::vector<Demangler> demanglers_;
  Adjacency<NodeId, NodeId> children_;
  std::vector<Row *> mangled_;
};

Row Rollup::finish(const RowChoice &choice, Workers workers) const {
  if (std::ranges::find(views_, View::Namespace) == views_.end()) {
    return Finisher(*this, choice, workers).run();
  }
  // Only now that all names have been seen is it known which scopes are classes.
  Rollup by_namespace(views_);
  by_namespace.merge_tree(*this, true);
  return Finisher(by_namespace, choice, workers).run();
}

} // namespace tare
