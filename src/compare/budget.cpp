#include "compare/budget.h"

#include <fmt/core.h>

namespace tare {

void Totals::add(const Image &image, bool with_sections) {
  sizes += image.sizes();
  regions += regions_of(image);
  of_objects = of_objects || image.kind == ImageKind::Object;
  firmware = firmware || is_firmware(image);
  for (const Section &section : with_sections ? image.sections : std::span<const Section>()) {
    if (!section.synthetic) {
      sections[std::string(section.name)] += section.counted;
    }
  }
}

bool limits_a_section(std::span<const Budget> budgets) {
  return std::ranges::find(budgets, Measure::Section, &Budget::measure) != budgets.end();
}

std::vector<BudgetUse> check_budgets(std::span<const Budget> budgets, const Totals &totals) {
  std::vector<BudgetUse> uses;
  for (const Budget &budget : budgets) {
    if (budget.measure != Measure::Section) {
      const std::array used{totals.sizes.file, totals.sizes.memory, totals.regions.flash,
                            totals.regions.ram};
      const auto index = static_cast<std::size_t>(budget.measure);
      uses.push_back({std::string(measure_names[index]), used.at(index), budget.limit});
      continue;
    }
    // In objects, `.text` also stands for `.text.main` and its like.
    std::optional<std::uint64_t> used;
    for (const auto &[name, sizes] : totals.sections) {
      if (name == budget.section || (totals.of_objects && name.starts_with(budget.section + "."))) {
        used = used.value_or(0) + std::max(sizes.file, sizes.memory);
      }
    }
    if (!used) {
      throw Error(fmt::format("--max-section: there is no section named '{}'", budget.section));
    }
    uses.push_back({budget.section, *used, budget.limit});
  }
  return uses;
}

} // namespace tare
