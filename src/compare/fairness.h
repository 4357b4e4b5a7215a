// Whether two builds differ in more than the experiment means them to.
#pragma once

#include "compare/snapshot.h"

namespace tare {

struct Mismatch {
  Setting setting = Setting::Options;
  std::string old_value;
  std::string new_value;
  std::string evidence;
  /// An estimate of how much of the change in file size it accounts for, and what those bytes are.
  std::int64_t explains = 0;
  std::string_view explanation;
};

struct Fairness {
  std::vector<Mismatch> mismatches;
  std::vector<Mismatch> varied; ///< Differences that were asked for, or that follow from another.
  std::vector<Setting> unknown;
};

/// `vary` holds `what` names.
Fairness check_fairness(const Snapshot &before, const Snapshot &after,
                        const std::vector<std::string_view> &vary);

} // namespace tare
