// A change to a recorded build, and a configuration: the changes that make one candidate.
#pragma once

#include "build/replay.h"
#include "build/validate/manifest.h"
#include "transform/shrink/trade.h"

namespace tare {

/// A configuration has at most one transformation of each kind after Tuning.
enum class TransformationKind : std::uint8_t {
  Other,
  Tuning, ///< Optimizer switches, for the units that Level applies to.
  Level,
  Lto,
  GcSections,
  NoPlt,
  Layout,
  DynamicTags,
};

/// Why a unit was taken out of a transformation after a candidate failed.
struct Exemption {
  std::string reason;
  std::optional<ManifestDifference> violation;
};

struct Transformation {
  std::string name; ///< For the report. If it is empty, the flags stand for it.
  TransformationKind kind = TransformationKind::Other;
  Words compile_flags;
  Words link_flags;
  AllowedChanges allowed_changes;
  std::optional<Trade> trade;   ///< Only a trade may override an explicit option.
  std::string required_flag;    ///< It applies only if the configuration has this flag,
  std::string conflicting_flag; ///< and lacks this one.
  std::string removed_flag;     ///< A compile flag of an earlier transformation that it withdraws.
  bool uses_linker_script = false;
  std::optional<Words> sections_after_code; ///< For that script.
  std::map<const Step *, Words> unit_flags;
  std::map<const Step *, Exemption> exempt_units;
  std::vector<Transformation> members; ///< Set if it stands for several that are applied at once.

  [[nodiscard]] std::string get_title() const;
  /// Its members, or one transformation for each of its switches, or else just itself.
  [[nodiscard]] std::vector<Transformation> split_into_parts() const;
  /// Whether single units can be taken out of it.
  [[nodiscard]] bool is_narrowable() const {
    return needs_units() || kind == TransformationKind::GcSections;
  }
  /// Whether it has no effect unless it applies to a unit.
  [[nodiscard]] bool needs_units() const {
    return kind == TransformationKind::Level || kind == TransformationKind::Lto;
  }
};

struct Configuration {
  std::vector<Transformation> transformations;
  /// Those before this index have been validated together, so a failure is not blamed on them.
  std::size_t first_new_index = 0;
  bool may_drop_transformations = false;
  // Repairs that belong to no single transformation.
  Words undefined_symbols;
  Words hidden_exports;
  Words pinned_libraries;
  Words extra_link_flags;

  /// A copy with `transformation`, or its members, as the new ones.
  [[nodiscard]] Configuration apply_transformation(const Transformation &transformation) const;
  [[nodiscard]] bool can_apply(const Transformation &transformation) const;
  [[nodiscard]] bool has_flag(std::string_view prefix) const;
  [[nodiscard]] bool has_trade(Trade trade) const;
  [[nodiscard]] const Transformation *find_transformation(TransformationKind kind) const;
  [[nodiscard]] Transformation *find_transformation(TransformationKind kind);
  [[nodiscard]] AllowedChanges get_allowed_changes() const;
};

} // namespace tare
