// Sets modification times so that build tools see a substituted or restored target as new.
#pragma once

#include "build/journal_file.h"

#include <chrono>

namespace tare {

/// Makes the substituted paths and their proxies the newest files.
void touch_targets(const JournalRecord &record);
/// Then makes the modified prerequisites newer still, and sources newer than objects.
void touch_restored_targets(const JournalRecord &record);

/// Until a second after `path` was modified; not positive if that has passed, or if it is missing.
std::chrono::nanoseconds get_rest_of_second(const std::string &path);

} // namespace tare
