// Compares the link of the merged file with the link of the separate units.
#pragma once

#include "build/validate/validator.h"
#include "source/merge/flags.h"

namespace tare::merge {

class MergeValidator {
public:
  /// With `has_own_api`, the user has chosen the exports, and others may go.
  MergeValidator(const Job &job, bool has_own_api, Replay &replay);

  /// Returns true if `merged`, which was built with `flags`, preserves the link manifest, and false
  /// after changing `flags` so that it may. Otherwise throws IsolationRequest or, as a refusal,
  /// Error.
  bool validate_or_repair(Built merged, const SymbolNames &original_names, Flags &flags);

private:
  /// Puts the units that the command compiled in the place of its temporary objects.
  void name_temporary_objects(Built &merged, const Flags &flags);
  bool add_pins(const Validation &validation, Flags &flags);
  bool repair_violation(const ManifestDifference &violation, Flags &flags) const;

  const Job &job_;
  Replay &replay_;
  LinkValidator validator_;
  AllowedChanges allowed_changes_;
};

} // namespace tare::merge
