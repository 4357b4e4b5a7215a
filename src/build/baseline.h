// The unchanged replay of a target, which shows that its recording can be trusted.
#pragma once

#include "build/replay.h"
#include "build/target.h"

namespace tare {

struct Baseline {
  std::string path;                ///< The target built again, and not stripped.
  std::vector<const Step *> units; ///< Those that the link takes, in its order.
  UnitSet unused;                  ///< Archive members that it does not.
  Words prebuilt;                  ///< Objects that it takes, and that no recorded step made.
  Seconds time{}; ///< Of a clean build, by the recorded times where objects were reused.
};

/// Fills in only what a link or archive takes. `current` holds units that need no compile, since
/// their objects and input files are as recorded.
Baseline find_linked_units(const Step &link, Replay &replay, const UnitSet &current);

/// Throws Error, as a refusal, unless the replay has the target's code and data.
Baseline replay_unchanged(const RecordedTarget &target, Replay &replay,
                          const UnitSet &current = {});

} // namespace tare
