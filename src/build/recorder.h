// Picks the steps of a build out of the processes that it runs.
#pragma once

#include "build/recording.h"

namespace tare {

struct BuildRun {
  int status = 0;
  std::vector<Step> steps; ///< Those that succeeded, without a configure script's probes.
};

BuildRun record_build(const Words &command);

} // namespace tare
