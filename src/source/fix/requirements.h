// Finds the standard headers and the language standard that the edits of a plan require.
#pragma once

#include "source/fix/plan.h"

namespace tare::fix {

/// An insertion of `#include <string_view>` for each header that gets the type and lacks it.
std::vector<std::pair<const FileText *, Change>> find_missing_includes(const Plan &plan,
                                                                       const Facts &facts);

/// By the path of a header: the standard, such as `C++17`, of the newest feature that `plan` adds
/// to it. A header that already uses that feature is omitted.
std::map<std::string, std::string> find_required_standards(const Plan &plan, const Facts &facts);

} // namespace tare::fix
