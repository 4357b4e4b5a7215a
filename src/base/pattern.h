// Regular expressions that users type.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tare {

/// Tests whether some part of a text matches. Safe to share between threads.
using Pattern = std::function<bool(std::string_view)>;

/// RE2 syntax. Throws Error, naming the fault, if it does not parse.
Pattern compile_regex(const std::string &expression);

} // namespace tare
