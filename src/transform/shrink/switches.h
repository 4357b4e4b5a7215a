// Optimiser switches that often make code smaller, and never change what it does.
#pragma once

#include <string_view>
#include <vector>

namespace tare {

/// The first is a set that pays for most programs. The others are in order of their mean gain.
std::vector<std::string_view> get_optimizer_switches(bool is_clang);

} // namespace tare
