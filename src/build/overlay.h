// Lets any compiler read edited files, while the user's own stay as they are.
#pragma once

#include "base/scratch.h"
#include "build/recording.h"

#include <map>

namespace tare {

using Texts = std::map<std::string, std::string>; ///< Contents by canonical path.

/// Makes a view of the file system in the scratch folder, and returns its root. `folders` must hold
/// each canonical folder through which a compile reaches an edited file. They become real folders
/// of links, so that `..` stays inside the view.
std::string make_overlay(const Scratch &scratch, const Texts &edited, NameSet folders);

/// The compile as it runs inside such a view. `__FILE__` and the debug info keep their paths.
Step inside_overlay(Step unit, const std::string &overlay);

} // namespace tare
