#include "compare/growth.h"

#include "base/sorted.h"

#include <fmt/format.h>

namespace tare {

std::string what_grew(const Comparison &comparison, std::size_t build,
                      std::uint64_t Sizes::*measure) {
  std::vector<std::pair<std::int64_t, std::string_view>> rows;
  for (const ChangeRow &row : comparison.changes.root.rows) {
    if (const std::int64_t growth = change(row.sizes.front().*measure, row.sizes[build].*measure);
        growth > 0 && row.status != Status::Mixed) {
      rows.emplace_back(growth, row.name);
    }
  }
  std::ranges::sort(rows, std::greater());
  std::vector<std::string> grown;
  for (const auto &[growth, name] : first_of(rows, 3)) {
    grown.push_back(fmt::format("{} ({})",
                                name.size() > 60 ? collapse_brackets(name, "…") : std::string(name),
                                format_change(growth)));
  }
  return grown.empty() ? "" : fmt::format("; the most growth is in {}", fmt::join(grown, ", "));
}

std::vector<std::string> growth_failures(const Comparison &comparison, Amount limit) {
  std::vector<std::string> failures;
  for (std::size_t build = 1; build < comparison.builds.size(); ++build) {
    for (const auto measure : {&Sizes::file, &Sizes::memory}) {
      const std::uint64_t before = comparison.builds.front().totals.sizes.*measure;
      const std::uint64_t after = comparison.builds[build].totals.sizes.*measure;
      const auto allowed =
          limit.percent ? static_cast<std::uint64_t>(
                              std::min(static_cast<double>(before) * *limit.percent / 100, 0x1p60))
                        : limit.bytes;
      if (after > before + allowed) {
        failures.push_back(
            fmt::format("{}: {} grew by {} bytes, and --max-growth allows {}{}",
                        comparison.names[build], measure == &Sizes::file ? "the file" : "memory",
                        after - before, allowed, what_grew(comparison, build, measure)));
      }
    }
  }
  return failures;
}

} // namespace tare
