// SARIF's `primaryLocationLineHash`, by which GitHub tracks an alert across commits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tare::fix {

/// One for each line of `text`. They equal those that GitHub's upload-sarif action computes, since
/// it warns of any other value.
std::vector<std::string> compute_line_fingerprints(std::u16string_view text);

} // namespace tare::fix
