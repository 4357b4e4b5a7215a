#include "build/target_times.h"

#include "base/file_metadata.h"

namespace tare {

void touch_targets(const JournalRecord &record) {
  Words paths;
  for (const JournalEntry &entry : record.entries) {
    paths.push_back(entry.path);
  }
  for (const Prerequisite &prerequisite : record.prerequisites) {
    if (prerequisite.role == Prerequisite::Role::Proxy) {
      paths.push_back(prerequisite.path);
    }
  }
  touch_as_newest(paths);
}

void touch_restored_targets(const JournalRecord &record) {
  touch_targets(record);
  for (const auto role : {Prerequisite::Role::Intermediate, Prerequisite::Role::Source}) {
    Words modified;
    for (const Prerequisite &prerequisite : record.prerequisites) {
      if (prerequisite.role == role &&
          get_modification_time(prerequisite.path) != prerequisite.modification_time) {
        modified.push_back(prerequisite.path);
      }
    }
    touch_as_newest(modified);
  }
}

std::chrono::nanoseconds get_rest_of_second(const std::string &path) {
  // The file system's clock may lag by a tick.
  constexpr std::chrono::milliseconds interval(1020);
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch() -
                       std::chrono::nanoseconds(get_modification_time(path));
  return interval - std::max(elapsed, std::chrono::nanoseconds(0));
}

} // namespace tare
