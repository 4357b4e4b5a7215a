// The ways of grouping bytes, and the label that each gives an atom.
#pragma once

#include "base/names.h"
#include "profile/profile.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <set>

namespace tare {

enum class View : std::uint8_t {
  Segment,
  Section,
  Symbol,
  Unit,
  Source,
  Directory,
  Inline,
  Namespace,
  Scope,
  Template,
  Member,
  Input,
  Kind,
  Region,
};
constexpr auto view_names = std::to_array<std::string_view>(
    {"segment", "section", "symbol", "unit", "source", "directory", "inline", "namespace", "scope",
     "template", "member", "input", "kind", "region"});

/// "unit > symbol"
std::string views_title(std::span<const View> views);
/// The name of the row that stands for `count` rows which are not shown.
std::string others_label(std::size_t count);
Needs needs_of(std::span<const View> views);
std::string_view content_name(Content content);

/// The name of a block's row: its mangled symbol, or a description in square brackets.
std::string block_label(const Profile &profile, BlockId id);
/// The name of bytes that belong to no block.
std::string unowned_label(const Section &section, Evidence evidence);

using LabelId = Id<struct Label>;

struct Labels {
  Interner<LabelId> texts;
  /// Scopes that some name has shown to be classes, which the namespace view leaves out.
  std::set<std::string, std::less<>> classes;

  /// The namespace that a scope is in.
  [[nodiscard]] std::string_view namespace_of(std::string_view scope) const;
};

/// Labels the atoms of one profile for one view. Symbols are labelled by mangled name.
class Labeller {
public:
  Labeller(const Profile &profile, View view, Labels &labels, Workers workers);

  LabelId label(const Atom &atom);
  /// The same, except that the inline view cuts code where its source file changes.
  void for_each_part(Atom atom, llvm::function_ref<void(const Atom &, LabelId)> visit);

private:
  LabelId file_label(FileId file);
  LabelId label_of_block(BlockId id);
  LabelId label_of_section(SectionId id, Evidence evidence);
  LabelId label_of_unit(UnitId id);
  LabelId label_of_origin(BlockId id);
  void label_scopes(Workers workers);

  const Profile &profile_;
  View view_;
  Labels &labels_;
  Table<BlockId, LabelId> by_block_;
  Table<SectionId, std::array<LabelId, 2>> by_section_; ///< For its bytes, and for its padding.
  Table<UnitId, LabelId> by_unit_;
  Table<FileId, LabelId> by_file_;
};

} // namespace tare
