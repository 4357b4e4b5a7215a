// Decides whose row each block is counted in.
#pragma once

#include "profile/structure.h"

namespace tare {

/// Sets `payer` and `parent`. A stub or slot goes to its target, and a literal or exception table
/// to its only user.
void assign_payers(const Image &image, Structure &structure);

} // namespace tare
