// Turns a configuration into the flags of each compile and of the link.
#pragma once

#include "transform/shrink/shrink_target.h"
#include "transform/shrink/transformation.h"

namespace tare {

struct GeneratedFileKind {
  const char *suffix;      ///< What follows the output's name.
  const char *option;      ///< The linker option that its path follows.
  std::string_view header; ///< What its text begins with.
};
extern const std::array<GeneratedFileKind, 3> generated_file_kinds;

/// Stores a file that the link flags name, and returns its path.
using FileWriter = llvm::function_ref<std::string(const GeneratedFileKind &, const std::string &)>;

/// Why `transformation` does not apply to `unit`; empty if it does.
std::string find_exclusion_reason(const ShrinkTarget &target, const Transformation &transformation,
                                  const Step &unit);
/// The units that `transformation` applies to, in link order.
std::vector<const Step *> get_affected_units(const ShrinkTarget &target,
                                             const Transformation &transformation);
/// An explicit option of the link that `transformation` would override; empty if there is none.
std::string find_overriding_link_flag(const ShrinkTarget &target,
                                      const Transformation &transformation);

/// `compile_flags` holds what all units but assembly get, and `unit_flags` the rest.
Variation get_build_flags(const ShrinkTarget &target, const Configuration &configuration,
                          FileWriter write_file);

} // namespace tare
