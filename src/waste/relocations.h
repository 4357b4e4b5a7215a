// What packing the loader's relocations would save, and the pointer tables that cause the most.
#pragma once

#include "waste/finding.h"

namespace tare {

Findings find_relocation_waste(const Program &program);

} // namespace tare
