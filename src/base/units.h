// Sizes and counts as people read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tare {

/// Three significant digits and a binary unit: "512 B", "1.50 KiB", "23.0 MiB".
std::string format_size(std::uint64_t bytes);

constexpr std::int64_t change(std::uint64_t before, std::uint64_t after) {
  return static_cast<std::int64_t>(after - before);
}
/// A size with its sign, which 0 does without.
std::string format_change(std::int64_t bytes);

/// A number of bytes, or a percentage of something.
struct Amount {
  std::uint64_t bytes = 0;
  std::optional<double> percent;
};

/// Reads a size as people type it: `4096`, `4,096`, `0x1000`, `4k`, `4 KiB`, `1.5M` or `2%`. All
/// units are powers of 1024. Throws Error, with `option` in front, if it is no size or is
/// ambiguous.
Amount parse_amount(std::string_view option, std::string_view typed);

/// Reads a time as people type it, in seconds: `90`, `90s`, `1.5m`, `2 min` or `1h30m`. Throws
/// Error.
double parse_seconds(std::string_view option, std::string_view typed);

/// "1 unit", "2 units".
std::string count_of(std::uint64_t count, std::string_view noun);

} // namespace tare
