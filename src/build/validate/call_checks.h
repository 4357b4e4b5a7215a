// Finds the stack protectors, fortify checks and interposable calls that a function has lost.
//
// Inlining moves calls between functions, so each function that both builds have is compared
// together with the callees that only one of them calls from there.
#pragma once

#include "build/validate/manifest.h"

namespace tare {

/// In a call graph, this precedes the name of a library's own export when it is called through the
/// PLT or GOT.
constexpr std::string_view interposable_prefix = "interposable ";

/// In a StackProtector difference, this marks the protector of an inlined callee, or of a function
/// that has the C library write to memory. Others may lose their protector along with their last
/// address-taken local.
constexpr std::string_view buffer_marker = "it may guard a buffer";

/// Whether `name` is `__stack_chk_fail` or a fortified function.
bool is_hardening_function(std::string_view name);

ManifestDifferences compare_call_graphs(const CallGraph &original, const CallGraph &candidate);

} // namespace tare
