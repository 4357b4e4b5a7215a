// The manifest fields that tell which objects were linked, and which of them defines each symbol.
#pragma once

#include "build/validate/input_index.h"
#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"

namespace tare {

using InputObjects = std::vector<const InputObject *>; ///< In load order.

// Elements of the value of an Input entry.
constexpr std::string_view member_marker = "archive member";
constexpr std::string_view builtin_marker = "defines a C library function";
constexpr std::string_view constructors_marker = "has constructors";

/// The global symbols that the project's objects define or refer to weakly. C++ symbols with vague
/// linkage are left out, since the one-definition rule makes their definitions equivalent.
NameSet find_project_symbols(const InputObjects &inputs);

/// Adds Input, and Definition for `project_symbols`.
void add_input_fields(const InputObjects &inputs, const NameSet &project_symbols,
                      const LinkedFile &file, LinkManifest &manifest);

} // namespace tare
