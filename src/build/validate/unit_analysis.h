// What the object and the source of each recorded translation unit show about it.
#pragma once

#include "build/replay.h"
#include "build/validate/object_summary.h"
#include "build/validate/source_scan.h"

namespace tare {

struct UnitAnalysis {
  ObjectSummary object; ///< Of machine code, even if the unit is compiled for LTO.
  SourceScan source;
  NameSet used_symbols; ///< Those that it defines with the `used` or `retain` attribute.
};
using UnitAnalyses = std::map<const Step *, UnitAnalysis>;

inline bool is_assembly(const Step &unit) { return unit.language.starts_with("assembler"); }

/// Compiles and preprocesses `units` with their recorded flags. Adds the sections that their
/// attributes name to those that `script` selects. Throws Error if a unit does not compile.
UnitAnalyses analyze_units(const std::vector<const Step *> &units, ScriptPatterns &script,
                           Replay &replay);

} // namespace tare
