// What a link's objects tell, where a recording names them, that the linked file cannot.
#pragma once

#include "build/target.h"
#include "graph/loading.h"

namespace tare {

/// The objects of a recorded link as one program, without what the link left out. Nothing, with the
/// reason in `obstacle`, if they no longer exist or do not hold the target's code. `linked` is the
/// target itself.
std::optional<Programs> load_recorded_objects(const RecordedTarget &target, const Program &linked,
                                              const LinkOptions &options, Workers workers,
                                              std::string &obstacle);

} // namespace tare
