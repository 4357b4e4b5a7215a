// What the functions that two builds both have show of settings that are not recorded.
#pragma once

#include "compare/fairness.h"

namespace tare {

/// An edit can change any function, so it takes one whose source is the same, or many that may be.
class SharedFunctions {
public:
  SharedFunctions(const Setup &before, const Setup &after);

  /// Without `comparable_code`, other settings may have changed a single function.
  [[nodiscard]] std::optional<Mismatch> exceptions(bool comparable_code) const;
  [[nodiscard]] std::optional<Mismatch> stack_protector(bool comparable_code) const;
  /// Blames `suspect` if many changed size though their source did not.
  [[nodiscard]] std::optional<Mismatch> resized(Setting suspect) const;
  [[nodiscard]] std::int64_t growth() const;

private:
  [[nodiscard]] std::optional<Mismatch> change_of(bool FunctionTraits::*trait, Setting setting,
                                                  std::string_view what,
                                                  bool comparable_code) const;

  const Setup &before_;
  const Setup &after_;
  std::vector<std::pair<const FunctionTraits *, const FunctionTraits *>> pairs_;
};

} // namespace tare
