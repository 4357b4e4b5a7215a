// How each compile unit was compiled.
#pragma once

#include "compare/setup.h"

namespace tare {

/// Fills in `units` and `unit_facts`: from recorded options, or for Clang from the code's shape.
void add_unit_facts(const Program &program, Setup &setup);

/// The NUL-separated strings of a section such as .comment.
std::vector<std::string_view> strings_in(const Image &image, std::string_view section);

} // namespace tare
