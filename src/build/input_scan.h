// Finds the input files of compiles whose file accesses were not seen, as after a ccache hit.
#pragma once

#include "build/input_files.h"

namespace tare {

/// Preprocesses each compile in `steps` that has no input files, and traces that. Its input files
/// stay unknown if that fails, or if one of them was modified after the recorded compile started.
void scan_unobserved_units(std::vector<Step> &steps, InputFileTable &table);

} // namespace tare
