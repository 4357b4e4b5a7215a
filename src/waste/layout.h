// Bytes of a linked file that are not the program: padding, headers and what stripping removes.
#pragma once

#include "waste/finding.h"

namespace tare {

Findings find_layout_waste(const Program &program);

} // namespace tare
