#include "base/units.h"

#include "base/error.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include <array>
#include <cmath>

namespace tare {

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) {
    return fmt::format("{} B", bytes);
  }
  static constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.5 && unit + 1 < units.size(); ++unit) {
    value /= 1024;
  }
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, units[unit]);
}

std::string format_change(std::int64_t bytes) {
  return bytes == 0
             ? "0"
             : (bytes > 0 ? "+" : "-") + format_size(static_cast<std::uint64_t>(std::abs(bytes)));
}

Amount parse_amount(std::string_view option, std::string_view typed) {
  const auto refuse = [&](std::string_view cause) {
    return Error(fmt::format("{}: '{}' {}", option, typed, cause));
  };
  std::string number;
  std::string unit;
  // A byte order mark or a no-break space comes along when a size is read from a file, or pasted.
  const RE2 size(
      R"((?i)[\s\x{feff}]*\+?(0x[0-9a-f]+|[0-9][0-9_,]*\.?[0-9]*|\.[0-9]+)[\s\x{a0}\x{202f}]*(?:(%)|([kmgt])i?b?|b|bytes?)?\s*)");
  std::string percent;
  if (!RE2::FullMatch(std::string(typed), size, &number, &percent, &unit)) {
    throw refuse("is no size; write it like 4096, 0x1000, 4k, 1.5MiB or 2%");
  }
  if (number.find(',') != std::string::npos &&
      !(unit.empty() && percent.empty() && RE2::FullMatch(number, "[1-9][0-9]{0,2}(,[0-9]{3})+"))) {
    throw refuse(
        "is ambiguous: a comma may separate thousands or decimals; use a point, or no comma");
  }
  std::erase_if(number, [](char letter) { return letter == ',' || letter == '_'; });
  const double value = std::strtod(number.c_str(), nullptr);
  if (!percent.empty()) {
    return {0, value};
  }
  if (unit.empty() && number.find('.') != std::string::npos) {
    throw refuse("is no whole number of bytes; add a unit, or drop the point");
  }
  const double bytes =
      unit.empty()
          ? value
          : std::ldexp(value,
                       10 * static_cast<int>(1 + llvm::StringRef("kmgt").find_insensitive(unit)));
  if (bytes > 0x1p50) {
    throw refuse("is too large");
  }
  return {static_cast<std::uint64_t>(bytes), std::nullopt};
}

double parse_seconds(std::string_view option, std::string_view typed) {
  const RE2 part(
      R"((?i)[\s\x{feff}]*([0-9]+\.?[0-9]*|\.[0-9]+)[\s\x{a0}\x{202f}]*(?:(ms)|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?|rs?)?|$)\s*)");
  re2::StringPiece rest(typed.data(), typed.size());
  double total = 0;
  double value = 0;
  for (std::string milli, seconds, minutes, hours;
       RE2::Consume(&rest, part, &value, &milli, &seconds, &minutes, &hours);) {
    total += value * (!milli.empty() ? 0.001 : !minutes.empty() ? 60 : !hours.empty() ? 3600 : 1);
  }
  constexpr double year = 365 * 24 * 3600;
  if (!rest.empty() || total <= 0 || total > year) {
    throw Error(fmt::format(
        "{}: '{}' is no time above zero and under a year; write it like 90s, 1.5m or 1h", option,
        typed));
  }
  return total;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace tare
