// Whether a file was linked with --gc-sections. No linker records it, so it is read from traces.
#pragma once

#include "compare/setup.h"

namespace tare {

/// `dead` are the nodes that nothing reaches. Needs the units of `setup`.
Fact infer_gc_sections(const Program &program, const std::vector<NodeId> &dead, const Setup &setup);

} // namespace tare
