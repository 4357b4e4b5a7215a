// Decides which translation units a transformation must leave alone, before any is tried.
#pragma once

#include "build/validate/unit_analysis.h"

namespace tare {

/// Each string is the reason for a constraint, and is empty if the unit does not have it.
struct UnitConstraints {
  /// No option may be added to its compile.
  std::string keeps_flags;
  /// Its code must not be optimized together with another unit's, whether by LTO or by `merge`.
  std::string keeps_boundary;
  /// It must stay out of LTO, for a reason that `merge` handles in its own way.
  std::string excludes_lto;
  std::string excludes_size_level;
};

/// The -O options of a unit in order, without immediate repeats. Empty if it has none.
Words get_level_options(const Step &unit);
/// The level options that the project as a whole uses. A unit with others has its own level.
Words find_project_level(const std::vector<const Step *> &units);

/// Whether a compiler may assume what the C library function `name` does, or emit a call of it.
bool is_builtin_function(std::string_view name);

/// Flags with which a wipe of memory stays a call, which is never removed as a dead store.
inline Words get_wipe_guard_flags() { return {"-fno-builtin-memset", "-fno-builtin-bzero"}; }

std::map<const Step *, UnitConstraints>
find_unit_constraints(const Step &link, const std::vector<const Step *> &units,
                      const UnitAnalyses &analyses, const ScriptPatterns &script, Replay &replay);

} // namespace tare
