// A file that a recorded build made, with the recording that tells how.
#pragma once

#include "build/workspace.h"

#include <memory>
#include <optional>

namespace tare {

struct RecordedTarget {
  Workspace workspace;
  std::unique_ptr<WorkspaceLock> lock;
  std::shared_ptr<const Recording> recording;
  const Step *step = nullptr; ///< A link, or an archive.
  std::string path;           ///< With links followed.
};

enum class TargetAccess : std::uint8_t { ReadOnly, Exclusive };

/// Finds the newest recording of `name`, or of the only target if that is empty. Exclusive access
/// takes the lock of its workspace. Throws Error, with the targets that there are, if it is not
/// recorded.
RecordedTarget open_target(const std::string &name, const Notify &notify,
                           TargetAccess access = TargetAccess::Exclusive);

/// For commands that only read: nothing unless a recording holds the very link that made the file.
std::optional<RecordedTarget> recorded_link_of(const std::string &path, const Notify &notify);

/// A few of the targets, by their paths from here.
std::string list_targets(const std::vector<const Step *> &targets);

} // namespace tare
