// Detects what a build did to a file after linking it.
#pragma once

#include <string>

namespace tare {

/// Throws Error, as a refusal, if `target_path` has a section, header or payload that its unchanged
/// replay at `replay_path` lacks. Stripping is not such a change.
void refuse_post_link_changes(const std::string &target_path, const std::string &replay_path);

} // namespace tare
