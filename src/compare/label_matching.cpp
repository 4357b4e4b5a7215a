#include "compare/label_matching.h"

#include "compare/path_map.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// One view of one build.
struct Column {
  const Snapshot &build;
  std::vector<LabelId> of_leaf;
  std::vector<LabelId> distinct;

  Column(const Snapshot &snapshot, View view) : build(snapshot) {
    const Leaves &leaves = build.leaves;
    const auto found = std::ranges::find(leaves.views, view);
    if (found == leaves.views.end()) {
      throw Error(fmt::format("the snapshot of {} has no '{}' view", build.path,
                              view_names[static_cast<std::size_t>(view)]));
    }
    Table<LabelId, bool> seen(leaves.labels.size());
    for (auto at = static_cast<std::size_t>(found - leaves.views.begin()); at < leaves.paths.size();
         at += leaves.views.size()) {
      const LabelId label = of_leaf.emplace_back(leaves.paths[at]);
      if (!seen[label]) {
        seen[label] = true;
        distinct.push_back(label);
      }
    }
  }

  /// Folders have no file names to match by, so the units' paths are evidence too.
  [[nodiscard]] std::vector<std::string_view> paths(View view) const {
    std::vector<std::string_view> known;
    for (const UnitSetup &unit :
         view == View::Unit ? std::span<const UnitSetup>() : build.setup.units) {
      known.emplace_back(unit.path);
    }
    for (const LabelId label :
         view == View::Directory && !known.empty() ? std::span<const LabelId>() : distinct) {
      known.push_back(build.leaves.labels[label]);
    }
    return known;
  }
};

LabelId common_label(Interner<LabelId> &texts, std::string_view text, View view,
                     const Snapshot &build, const Snapshot &last, const PathMap &moved) {
  if (view == View::Symbol) {
    return texts.intern_without_copy(text.starts_with("[function at") ? "[unnamed functions]"
                                     : text.starts_with('[')          ? text
                                                                      : stable_name(text));
  }
  if (view == View::Segment && text.starts_with("LOAD #")) {
    return texts.intern(fmt::format("LOAD {}", text.substr(std::min(text.find('['), text.size()))));
  }
  if (view == View::Template || view == View::Scope) {
    return texts.intern(without_linkage_marks(std::string(text)));
  }
  if (view == View::Input || view == View::Member) {
    return texts.intern(text == build.path ? last.path : text);
  }
  return texts.intern(moved(text));
}

/// `static` and an anonymous namespace change the mangled name. Only names that some build lacks
/// can have been renamed so, and only those are demangled.
void match_renamed_symbols(MatchedLabels &matched, Workers workers) {
  Table<LabelId, std::pair<std::size_t, std::size_t>> builds_and_last(matched.texts.size(), {0, 0});
  for (std::size_t build = 1; build <= matched.of_leaf.size(); ++build) {
    for (const LabelId label : matched.of_leaf[build - 1]) {
      auto &[builds, last] = builds_and_last[label];
      builds += std::exchange(last, build) != build ? 1 : 0;
    }
  }
  std::vector<std::pair<std::string, LabelId>> partial;
  for (const LabelId label : matched.texts.ids()) {
    if (builds_and_last[label].first < matched.of_leaf.size()) {
      partial.emplace_back("", label);
    }
  }
  std::vector<Demangler> demanglers(workers.count());
  workers.for_slices(
      partial.size(), 256, [&](std::size_t begin, std::size_t end, std::size_t worker) {
        for (auto &[key, label] : std::span(partial).subspan(begin, end - begin)) {
          key = without_linkage_marks(demanglers[worker].demangle(matched.texts[label]));
        }
      });
  // Among equal keys, the name in the latest build comes first.
  std::ranges::sort(partial, [&](const auto &left, const auto &right) {
    return std::tuple(std::string_view(left.first), builds_and_last[right.second].second,
                      matched.texts[left.second]) < std::tuple(std::string_view(right.first),
                                                               builds_and_last[left.second].second,
                                                               matched.texts[right.second]);
  });
  Table<LabelId, LabelId> renamed(matched.texts.size());
  for (std::size_t index = 0; index < partial.size(); ++index) {
    const bool same = index > 0 && partial[index].first == partial[index - 1].first;
    renamed[partial[index].second] =
        same ? renamed[partial[index - 1].second] : partial[index].second;
  }
  for (std::vector<LabelId> &labels : matched.of_leaf) {
    for (LabelId &label : labels) {
      label = renamed[label] ? renamed[label] : label;
    }
  }
}

} // namespace

MatchedLabels match_labels(std::span<const Snapshot> builds, View view, Workers workers) {
  MatchedLabels matched;
  const bool of_paths = view >= View::Unit && view <= View::Inline;
  const std::vector<std::string_view> last_paths =
      of_paths ? Column(builds.back(), view).paths(view) : std::vector<std::string_view>();
  for (const Snapshot &build : builds) {
    Column column(build, view);
    const PathMap moved =
        of_paths && &build != &builds.back() ? PathMap(column.paths(view), last_paths) : PathMap();
    Table<LabelId, LabelId> common(build.leaves.labels.size());
    for (const LabelId label : column.distinct) {
      common[label] = common_label(matched.texts, build.leaves.labels[label], view, build,
                                   builds.back(), moved);
    }
    for (LabelId &label : column.of_leaf) {
      label = common[label];
    }
    matched.of_leaf.push_back(std::move(column.of_leaf));
  }
  if (view == View::Symbol) {
    match_renamed_symbols(matched, workers);
  }
  return matched;
}

} // namespace tare
