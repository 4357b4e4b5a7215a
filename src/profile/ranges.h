// Lists each run of bytes with its owner and the evidence for that.
#pragma once

#include "profile/views.h"

#include <functional>

namespace tare {

struct Range {
  std::optional<std::uint64_t> address; ///< None if it is not loaded.
  std::uint64_t offset = 0;             ///< Meaningless if it is not in the file.
  std::uint64_t bytes = 0;
  Sizes sizes;
  LabelId name;
  LabelId section;
  LabelId input;
  Evidence evidence = Evidence::None;
};

struct Ranges {
  Interner<LabelId> labels;
  std::vector<Range> ranges;
};

/// Appends a profile's ranges in file order, then those that are only in memory. Owners are named
/// as in `view`.
void list_ranges(const Profile &profile, View view,
                 const std::function<bool(std::string_view)> &filter, Workers workers,
                 Ranges &list);

} // namespace tare
