// What the built files tell about names: who has a copy, and what is taken.
#pragma once

#include "base/names.h"
#include "build/replay.h"

namespace tare {
struct Symbol;
} // namespace tare

namespace tare::fix {

/// Link-time optimisation makes a static global if it crosses partitions, and gives it a suffix.
bool is_static(const tare::Symbol &symbol);

/// A symbol's name as both compilers would give it, whether it is static or not.
std::string plain_symbol(std::string_view mangled, Demangler &demangler);

struct ObjectNames {
  NameSet locals;         ///< Plain symbols of its own functions and variables.
  NameSet globals;        ///< Those that it defines for others, or takes from them.
  bool is_opaque = false; ///< It holds code for link-time optimisation, which shows no names.
};

/// For an object, an archive or a linked file. A file that cannot be read is opaque.
ObjectNames names_in_file(const std::string &path);

/// The files that a link reads and that no recorded step made, with the libraries that it needs.
NameSet foreign_inputs(const Step &link, Replay &replay);

} // namespace tare::fix
