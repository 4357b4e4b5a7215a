// Runs a unit's compiler outside a replay.
#pragma once

#include "build/recording.h"

#include <optional>

namespace tare {

/// What the compiler of `unit` prints with `added_flags`; nullopt if it fails.
std::optional<std::string> run_compiler(Step unit, const Words &added_flags);

/// The preprocessed text of `unit`, without line markers; nullopt if the preprocessor fails.
inline std::optional<std::string> preprocess_unit(const Step &unit) {
  return run_compiler(unit, {"-E", "-P"});
}

} // namespace tare
