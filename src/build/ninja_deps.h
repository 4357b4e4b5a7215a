// Ninja reruns a rule with `deps = gcc` if its output is newer than its record in .ninja_deps.
// Since CMake 3.27 that can be a link, which would replace every candidate.
#pragma once

#include <cstdint>
#include <string>

namespace tare {

/// Returns a record that repeats the last dependencies of `output` in `log` with `new_time`. Empty
/// if `log` is not a whole log of version 4, or has no record for `output` as new as `old_time`.
std::string make_renewed_deps_record(std::string_view log, std::string_view output,
                                     std::int64_t old_time, std::int64_t new_time);

/// Appends such a record to the log in `build_directory`, as Ninja does after it runs the rule.
void renew_ninja_deps(const std::string &build_directory, const std::string &output,
                      std::int64_t old_time, std::int64_t new_time);

} // namespace tare
