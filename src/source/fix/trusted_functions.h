// The allowlist of library functions without a body that may receive an address. Each reads or
// writes the pointee; none compares the address with that of another object, prints or retains it.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

/// Without the `__builtin_` prefix and the decoration of `_FORTIFY_SOURCE`.
std::string_view get_undecorated_name(const clang::FunctionDecl &function);

/// Whether `function` is trusted with all of its named parameters.
bool is_trusted_function(const clang::FunctionDecl &function);
/// Whether `function` is trusted with a pointer or reference of `type`, as a parameter or `this`.
bool is_trusted_parameter(const clang::FunctionDecl &function, clang::QualType type);
/// Whether a trusted `function` only copies, overwrites or frees its pointees, so that its result
/// does not depend on the pointers stored in them.
bool ignores_pointee_bytes(const clang::FunctionDecl &function);

/// Whether `function` is a trusted function of the `printf` family.
bool is_formatting_function(const clang::FunctionDecl &function);

enum class FormatKind : std::uint8_t { WithoutPointer, WithPointer, Unknown };
/// Whether the last named argument of a variadic `call` is a format string that contains `%p`.
FormatKind classify_format(const Call &call);

} // namespace tare::fix
