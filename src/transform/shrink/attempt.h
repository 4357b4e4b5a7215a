// One build of a configuration, and how it compares with the original.
#pragma once

#include "build/validate/validator.h"

namespace tare {

struct Attempt {
  Variation flags;
  Built built;
  Validation validation; ///< Empty if it did not build.

  [[nodiscard]] bool is_valid() const { return built && validation.violations.empty(); }
  [[nodiscard]] std::string describe_failure() const {
    return built ? validation.violations.front().describe() : built.outcome.cause();
  }
};

} // namespace tare
