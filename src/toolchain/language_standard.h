// Normalizes the names that -std= accepts.
#pragma once

#include <string>
#include <string_view>

namespace tare {

/// One name for each revision of C or C++: "99" for c9x, gnu99 and iso9899:1999, "94" for
/// iso9899:199409, "++17" for gnu++1z. Empty if `name` belongs to another language.
std::string get_standard_revision(std::string_view name);

/// The -std= option for a revision of C, in a spelling that GCC 11 and Clang accept.
std::string format_c_standard_option(std::string_view revision, bool has_gnu_extensions);

} // namespace tare
