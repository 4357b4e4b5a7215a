#include "report/document.h"

#include "base/units.h"
#include "base/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tare {
namespace {

double share(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

} // namespace

Cell bar(std::uint64_t part, std::uint64_t whole) {
  constexpr long width = 10;
  static constexpr std::array tips{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long eighths = std::min(std::lround(share(part, whole) * width * 8), width * 8);
  std::string text;
  for (long full = 0; full < eighths / 8; ++full) {
    text += "█";
  }
  return {text + tips[static_cast<std::size_t>(eighths % 8)], Tone::Accent};
}

Cell percentage(std::uint64_t part, std::uint64_t whole) {
  return {fmt::format("{:.1f}%", 100 * share(part, whole)), Tone::Faint};
}

Cell size_cell(std::uint64_t bytes) {
  return bytes == 0 ? Cell("0", Tone::Faint) : Cell(format_size(bytes));
}

Cell name_cell(std::string name, unsigned depth) {
  const Tone tone = name.starts_with('[') ? Tone::Faint : Tone::Plain;
  return {std::move(name), tone, depth};
}

std::string code(std::string_view text) {
  std::string span = "`";
  for (const char letter : text) {
    // A backtick would end the span, and let the rest of a name pass for prose.
    letter == '`' ? span += "\\x60" : span += letter;
  }
  return span + '`';
}

std::string shell_word(std::string_view word) { return shell_quoted(as_operand(word)); }

} // namespace tare
