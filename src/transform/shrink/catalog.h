// The transformations that are worth measuring, and that give up nothing but speed.
#pragma once

#include "transform/shrink/shrink_target.h"
#include "transform/shrink/transformation.h"

namespace tare {

/// Those that nearly always pay, in the order in which to apply them.
std::vector<Transformation> get_main_transformations(const ShrinkTarget &target);
/// Those that mostly pay a little more.
std::vector<Transformation> get_likely_transformations(const ShrinkTarget &target);
/// Those that pay for some programs, the most promising first.
std::vector<Transformation> get_tuning_transformations(const ShrinkTarget &target);

/// Calls imports through the GOT, which the loader then fills at start-up.
Transformation make_no_plt_transformation(const ShrinkTarget &target);
constexpr std::string_view lto_name = "link-time optimisation";
/// Why the link cannot use LTO at all; empty if it can.
std::string find_lto_obstacle(const ShrinkTarget &target);
/// Whether a generated linker script can replace the default one.
bool can_use_linker_script(const ShrinkTarget &target);

/// With this flag, the script leaves out the code of the compiler's start-up files. It names
/// functions that do not exist, so the linker writes no DT_INIT or DT_FINI.
constexpr std::string_view no_startup_code_flag = "-Wl,-init=0,-fini=0";

} // namespace tare
