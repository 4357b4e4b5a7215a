// Compares the merged file, as Clang reads it, with the units that it was made from.
#pragma once

#include "source/merge/writer.h"

namespace tare::merge {

/// Every declaration must have the same tokens as before, and each name must lead to the same
/// thing. Returns true if so. Otherwise it adds to the lessons, or throws Error if no draft could
/// do better.
bool check_draft(const Plan &plan, const std::vector<UnitEdits> &edits, const Draft &draft,
                 const UnitFacts &merged, Lessons &lessons);

} // namespace tare::merge
