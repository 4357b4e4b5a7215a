// The moment that `__DATE__` and `__TIME__` stand for while tare reads a source.
#pragma once

#include <string_view>

namespace tare {

constexpr unsigned fixed_seconds = 12345;
constexpr std::string_view fixed_date = "\"Jan  1 1970\"";
constexpr std::string_view fixed_time = "\"03:25:45\"";

} // namespace tare
