// What a file as a whole shows of its build: its headers, comments, imports and symbols.
#pragma once

#include "compare/setup.h"

namespace tare {

/// Fills in `facts` and `checkable_imports`. Needs the rest of `setup`.
void add_file_facts(const Program &program, const std::vector<NodeId> &dead, Setup &setup);

} // namespace tare
