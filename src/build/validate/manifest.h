// The link manifest: every property of a link other than its code, as a table of keys and values.
//
// It is extracted in the same way from the original link and from each candidate. A transformation
// declares the differences that it may cause, and any other difference rejects the candidate. So a
// tag, header or section that tare has never seen is preserved by default.
#pragma once

#include "base/words.h"

#include <functional>
#include <map>
#include <optional>

namespace tare {

/// Fields that explain others come first, since the first violation is the one that is reported.
enum class ManifestField : std::uint8_t {
  Input,
  Definition,
  NeededLibraries,
  RequiredVersion,
  LazyImport,
  Import,
  Export,
  Constructors,
  NamedSection,
  UsedSymbol,
  EntryPoint,
  FunctionPlacement,
  UnwindEntry,
  ElfHeader,
  ProgramHeader,
  DynamicTag,
  GnuProperty,
  Section,
  Comment,
  Trailer,
  ExcessPermission,
  LoadDefect,
  // These three are derived from the call graph, so that they follow inlining.
  StackProtector,
  FortifyCheck,
  Interposition,
};

/// For each function, the number of call sites of each callee. Names are without clone suffixes.
using CallGraph = std::map<std::string, std::map<std::string, unsigned, std::less<>>, std::less<>>;

struct LinkManifest {
  using Key = std::pair<ManifestField, std::string>;
  std::map<Key, Words> entries;
  CallGraph calls; ///< Empty where no field needs it.

  void add_entry(ManifestField field, std::string key, Words value = {}) {
    entries[{field, std::move(key)}] = std::move(value);
  }
  /// The value of an entry, which is created if it does not exist.
  Words &get_value(ManifestField field, std::string key) {
    return entries[{field, std::move(key)}];
  }
  [[nodiscard]] const Words *find_value(ManifestField field, std::string key) const;
  [[nodiscard]] Words get_keys(ManifestField field) const;
};

struct ManifestDifference {
  ManifestField field = ManifestField::Input;
  std::string key;
  std::optional<Words> before; ///< Empty if the entry was added.
  std::optional<Words> after;  ///< Empty if the entry was removed.

  [[nodiscard]] bool is_addition() const { return !before; }
  [[nodiscard]] bool is_removal() const { return !after; }
  [[nodiscard]] bool is_modification() const { return before && after; }
  /// The elements of `before` that `after` lacks, and the reverse.
  [[nodiscard]] Words get_removed_elements() const;
  [[nodiscard]] Words get_added_elements() const;
  /// One clause for the user, which names the field, the key and the values.
  [[nodiscard]] std::string describe() const;
};
using ManifestDifferences = std::vector<ManifestDifference>;

/// A kind of difference that a transformation may cause.
struct AllowedChange {
  ManifestField field;
  std::function<bool(const ManifestDifference &)> accepts;
};
using AllowedChanges = std::vector<AllowedChange>;

bool is_allowed(const ManifestDifference &difference, const AllowedChanges &allowed_changes);

/// The differences that `allowed_changes` does not cover, in field order.
ManifestDifferences find_violations(const LinkManifest &original, const LinkManifest &candidate,
                                    const AllowedChanges &allowed_changes);

} // namespace tare
