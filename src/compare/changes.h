// The rows of several builds side by side, matched by name and never by address.
#pragma once

#include "compare/snapshot.h"
#include "profile/rollup.h"

namespace tare {

/// From the first build to the last.
enum class Status : std::uint8_t { Changed, Added, Removed, Unchanged, Mixed };
constexpr auto status_names =
    std::to_array<std::string_view>({"changed", "added", "removed", "unchanged", "mixed"});

struct ChangeRow {
  std::string name;
  std::string symbol;       ///< The mangled name without suffixes, where it differs.
  std::vector<Sizes> sizes; ///< One for each build.
  Status status = Status::Mixed;
  std::vector<ChangeRow> rows; ///< By largest change. They sum to this row in every build.
};

struct StatusTotal {
  std::uint64_t count = 0;
  Sizes before, after;
};

struct Changes {
  ChangeRow root;
  std::array<StatusTotal, 4> by_status; ///< Of the outermost rows, shown or not.
};

/// With a limit, what is not shown becomes one row, and so does what has not changed.
/// Throws Error if a build lacks one of the views.
Changes find_changes(std::span<const Snapshot> builds, const std::vector<View> &views,
                     const RowChoice &choice, Workers workers);

} // namespace tare
