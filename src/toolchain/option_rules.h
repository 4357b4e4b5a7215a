// What the option table implies for a transformation that adds options to a recorded command.
// Every `flags` parameter is a compiler driver's command line, without the program name.
#pragma once

#include "base/words.h"

namespace tare {

/// `added_flags` without each option that would negate or override an option in `explicit_flags`.
/// Options passed with -Wl, and -Xlinker are compared as linker options. -O levels, macros and
/// warnings are not compared.
Words remove_overriding_options(const Words &added_flags, const Words &explicit_flags);

/// The flags of a link without the options that remove symbols or debug info. If `is_direct_link`,
/// `flags` is the linker's own command line.
Words remove_stripping_options(const Words &flags, bool is_direct_link);

/// The options in force that all translation units of one LTO link must share, sorted: those that
/// change meaning or harden after the front end has run, and those that the table does not know.
std::vector<Words> get_lto_compatibility_options(const Words &flags);

/// The options of a compile that have no effect under LTO unless the link repeats them, spelled for
/// the link. Options that the table does not know are included.
Words get_lto_link_options(const Words &flags, bool is_clang);

/// An option in force that the compiler ignores or mishandles under LTO, even if the link repeats
/// it. Empty if there is none.
std::string find_option_incompatible_with_lto(const Words &flags, bool is_clang);

/// An option in force that the compiler ignores at -Os and -Oz. Empty if there is none.
std::string find_option_ignored_at_size_level(const Words &flags, bool is_clang);

} // namespace tare
