// Limits on a file's sizes, and how much of each is used.
#pragma once

#include "profile/regions.h"

#include <array>
#include <map>

namespace tare {

/// The sizes that a budget can limit.
struct Totals {
  Sizes sizes;
  Regions regions;
  bool firmware = false;
  bool of_objects = false;
  std::map<std::string, Sizes, std::less<>> sections;

  /// An archive has a section for each function, so `with_sections` is not free.
  void add(const Image &image, bool with_sections);
};

enum class Measure : std::uint8_t { File, Memory, Flash, Ram, Section };
constexpr auto measure_names =
    std::to_array<std::string_view>({"file", "memory", "flash", "ram", "section"});

struct Budget {
  Measure measure = Measure::File;
  std::string section;
  std::uint64_t limit = 0;
};

struct BudgetUse {
  std::string name;
  std::uint64_t used = 0;
  std::uint64_t limit = 0;
  [[nodiscard]] bool exceeded() const { return used > limit; }
};

bool limits_a_section(std::span<const Budget> budgets);
/// Throws Error if a budget names a section that is not there, since a typo would always pass.
std::vector<BudgetUse> check_budgets(std::span<const Budget> budgets, const Totals &totals);

} // namespace tare
