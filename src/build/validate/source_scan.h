// Finds what a preprocessed translation unit asks of the compiler, where its object does not show
// it.
#pragma once

#include "base/words.h"

namespace tare {

struct SourceScan {
  /// Every identifier in a declaration with the `used` or `retain` attribute, or with a string
  /// for what(1) or ident(1). The declared names are among them.
  NameSet used_identifiers;
  NameSet section_names; ///< Those of `section` attributes.
  bool has_ifunc = false;
  /// An external function that does nothing but clear its argument. Empty if there is none.
  std::string wipe_function;
  // These two consider only text outside system headers.
  bool has_floating_point = false;
  bool accesses_floating_point_environment = false;
};

/// Whether a library function or intrinsic reads or writes the floating-point environment.
bool is_floating_point_environment_function(std::string_view name);

/// `text` is C or C++ as -E prints it, with line markers.
SourceScan scan_preprocessed_source(std::string_view text);

} // namespace tare
