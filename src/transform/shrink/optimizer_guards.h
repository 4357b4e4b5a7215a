// Flags that keep a new optimization level, or LTO, from assuming more than the recorded build did.
#pragma once

#include "transform/shrink/shrink_target.h"

namespace tare {

Words get_level_guards(const ShrinkTarget &target);
std::map<const Step *, Words> get_level_unit_guards(const ShrinkTarget &target);
Words get_lto_guards(const ShrinkTarget &target);

} // namespace tare
