// Functions that are identical once their references are resolved.
#pragma once

#include "waste/finding.h"
#include "waste/sameness.h"

namespace tare {

Findings find_duplicate_code(const Program &program, const Sameness &sameness);

} // namespace tare
