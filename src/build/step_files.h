// Queries on the input files of recorded steps.
#pragma once

#include "build/recording.h"

namespace tare {

/// Each entry once, missing paths included.
std::vector<const InputFile *> list_unique_input_files(const std::vector<const Step *> &steps);

/// Whether one of the headers of `unit` has a precompiled header of GCC's beside it.
bool has_precompiled_input(const Step &unit);

} // namespace tare
