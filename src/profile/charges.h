// Gives every byte an owner: blocks own themselves, and pay for the table entries about them.
#pragma once

#include "model/atoms.h"
#include "profile/structure.h"

namespace tare {

Atoms charge_bytes(const Image &image, const Structure &structure, const DebugInfo &debug,
                   Workers workers);

} // namespace tare
