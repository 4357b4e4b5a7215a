// The names that compilers and linkers give to sections, as opposed to names that a program
// chooses.
#pragma once

#include <string_view>

namespace tare {

/// Whether `name` is exactly one of them, such as `.text` or `.text.startup`.
bool is_standard_section_stem(std::string_view name);

/// Whether `name` is a standard stem, alone or followed by a dot and a suffix. So `.text.main` is
/// standard, and `.initcall` is not.
bool is_standard_section(std::string_view name);

/// Whether an input section holds pointers to constructors or destructors.
bool is_constructor_section(std::string_view name);

} // namespace tare
