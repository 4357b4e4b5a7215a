// What a linked file asks of the system that runs it: symbol versions and CPU features.
#pragma once

#include "model/image.h"

#include <map>

namespace tare::elf {

/// The version of each entry of the loader's symbol table, in order; empty where it has none.
/// Throws Malformed.
std::vector<std::string> dynamic_symbol_versions(const Image &image);

/// The GNU properties by type, such as the marks for shadow stacks and branch protection. Those
/// that say no more than their absence would are left out. Throws Malformed.
std::map<std::uint32_t, std::uint32_t> gnu_properties(const Image &image);

} // namespace tare::elf
