#include "build/settings.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "toolchain/compiler_options.h"

namespace tare {

std::vector<Words> options_in_force(const Words &flags) { return get_effective_options(flags); }

std::vector<Words> options_in_force(const Step &unit) {
  return options_in_force((optimisation_of(unit) == "-Ofast" ? Words{"-ffast-math"} : Words()) +
                          unit.flags);
}

std::string optimisation_of(const Step &unit) {
  const std::string level = last_with_prefix(unit.flags, {"-O"});
  return level.empty() ? "-O0" : level;
}

bool restores_exact_math(std::string_view word) { return is_fast_math_negation(word); }

Words machine_options(const Step &unit) {
  Words flags;
  for (const Words &option : options_in(unit.flags)) {
    if (get_compiler_option_info(option).has_any(compiler_trait::SelectsTarget)) {
      append(flags, option);
    }
  }
  return flags;
}

Words compiler_environment(const Words &environment) {
  Words kept = environment;
  std::erase_if(kept, [](const std::string &entry) {
    return !is_any(entry.substr(0, entry.find('=')),
                   {"PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                    "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH", "LD_RUN_PATH",
                    "LD_LIBRARY_PATH", "LDEMULATION", "GNUTARGET", "CCC_OVERRIDE_OPTIONS",
                    "REALGCC"});
  });
  return kept;
}

} // namespace tare
