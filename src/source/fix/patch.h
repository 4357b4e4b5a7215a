// Writes changes as a unified diff.
#pragma once

#include "source/fix/rewrite.h"

namespace tare::fix {

/// The folder that a patch's paths start in: this one if it holds all the files, else their own.
std::string base_of(const Changes &changes);
std::string unified_diff(const Changes &changes, const std::string &base);

} // namespace tare::fix
