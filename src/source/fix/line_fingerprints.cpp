#include "source/fix/line_fingerprints.h"

#include <fmt/core.h>

#include <cstdint>
#include <unordered_map>

namespace tare::fix {
namespace {

constexpr std::size_t window_size = 100;
constexpr std::uint64_t hash_base = 37;
constexpr char16_t end_of_file = 0xffff;

/// Drops spaces and tabs, turns each line ending into LF, and appends `end_of_file`.
std::u16string normalize_text(std::u16string_view text) {
  std::u16string normalized;
  char16_t previous = 0;
  for (const char16_t unit : text) {
    if (unit != ' ' && unit != '\t' && (previous != '\r' || unit != '\n')) {
      normalized.push_back(unit == '\r' ? u'\n' : unit);
    }
    previous = unit;
  }
  return normalized + end_of_file;
}

} // namespace

std::vector<std::string> compute_line_fingerprints(std::u16string_view text) {
  const std::u16string normalized = normalize_text(text);
  std::vector<std::string> fingerprints;
  std::unordered_map<std::uint64_t, std::size_t> occurrence_counts;
  for (std::size_t start = 0; start < normalized.size(); ++start) {
    if (start != 0 && normalized[start - 1] != '\n') {
      continue;
    }
    // A polynomial hash of the zero-padded window at the start of the line.
    std::uint64_t hash = 0;
    for (std::size_t index = start; index < start + window_size; ++index) {
      hash = (hash * hash_base) + (index < normalized.size() ? normalized[index] : 0);
    }
    fingerprints.push_back(fmt::format("{:x}:{}", hash, ++occurrence_counts[hash]));
  }
  return fingerprints;
}

} // namespace tare::fix
