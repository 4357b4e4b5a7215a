// What a compile's flags and environment come to, where a later option overrules an earlier one.
#pragma once

#include "build/recording.h"

namespace tare {

/// The options among the flags that no later one takes back or repeats.
std::vector<Words> options_in_force(const Words &flags);
/// The same for a unit, with the -ffast-math that -Ofast stands for.
std::vector<Words> options_in_force(const Step &unit);

/// The -O option in force.
std::string optimisation_of(const Step &unit);
/// Whether an option takes back some of -ffast-math.
bool restores_exact_math(std::string_view word);
/// Options that choose the machine and its libraries, which a link needs as much as a compile.
Words machine_options(const Step &unit);

/// The variables that change what a compiler or linker makes. No others are stored.
Words compiler_environment(const Words &environment);

} // namespace tare
