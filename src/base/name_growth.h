// A mangled name refers back to its own parts, so a few hundred bytes can stand for terabytes.
// LLVM's demanglers would print them all.
#pragma once

#include <string_view>

namespace tare {

/// Whether the name is at most 16 KiB, and of bounded size once demangled.
bool itanium_name_stays_small(std::string_view symbol);
bool rust_name_stays_small(std::string_view symbol);

} // namespace tare
