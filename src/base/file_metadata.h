// The permissions, owner, extended attributes and modification time of files.
#pragma once

#include "base/files.h"
#include "base/words.h"

namespace tare {

/// `mode` without the access that would let anyone read `output` who cannot read one of `inputs`,
/// or the file that it replaces, and without a setuid or setgid bit that would name another owner.
fs::perms restrict_output_mode(const std::string &output, const Words &inputs,
                               fs::perms mode = ordinary_mode);

/// Gives `destination` the owner, mode and extended attributes of `source`, as far as this process
/// may.
void copy_metadata(const std::string &source, const std::string &destination);

/// The canonical `path`, and its other hard links below `directories`, outside any .tare/.
Words find_hard_links(const std::string &path, const Words &directories);

/// In nanoseconds since 1970; 0 if the file does not exist.
std::int64_t get_modification_time(const std::string &path);

/// Sets the modification time of `paths` to one that is later than that of any file written before
/// the call, which takes up to one tick of the file system's clock. Skips files that it cannot
/// touch.
void touch_as_newest(const Words &paths);

/// Waits until the contents of a file or directory are on the storage device.
void sync_file(const std::string &path);

} // namespace tare
