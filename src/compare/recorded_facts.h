// What a recording says of how a target was built, which is the best evidence that there is.
#pragma once

#include "build/target.h"
#include "compare/setup.h"

namespace tare {

/// Puts the recorded options in the place of what the file suggests.
void add_recorded_facts(const RecordedTarget &target, Setup &setup);

} // namespace tare
