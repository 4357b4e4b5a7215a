// Predicts --gc-sections for objects: mark and sweep over input sections, by lld's rules.
#pragma once

#include "graph/program.h"

namespace tare {

/// For each part, the sections that the linker keeps.
using KeptSections = Table<PartId, Table<SectionId, bool>>;

KeptSections collect_sections(const Program &program);

} // namespace tare
