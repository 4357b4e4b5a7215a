#include "transform/shrink/exclusions.h"

#include "base/sorted.h"
#include "transform/shrink/build_flags.h"
#include "transform/shrink/catalog.h"

#include <fmt/format.h>

namespace tare {
namespace {

std::string format_sources(const std::vector<const Step *> &units) {
  constexpr std::size_t max_name_count = 3;
  Words names;
  for (const Step *unit : first_of(units, max_name_count)) {
    names.push_back(short_path(unit->source_path()));
  }
  return fmt::format(
      "{}{}", fmt::join(names, ", "),
      units.size() > names.size() ? fmt::format(" and {} more", units.size() - names.size()) : "");
}

} // namespace

std::vector<Rejection> list_exclusions(const ShrinkTarget &target,
                                       const Configuration &configuration) {
  std::map<std::pair<std::string, std::string>, std::vector<const Step *>> units_by_cause;
  for (const Step *unit : target.baseline.units) {
    if (const std::string &reason = target.constraints.at(unit).keeps_flags; !reason.empty()) {
      units_by_cause[{"new flags", reason}].push_back(unit);
      continue;
    }
    for (const Transformation &transformation : configuration.transformations) {
      if (const std::string reason = find_exclusion_reason(target, transformation, *unit);
          !reason.empty()) {
        units_by_cause[{transformation.get_title(), reason}].push_back(unit);
      }
    }
  }
  std::vector<Rejection> exclusions;
  if (const std::string reason = find_lto_obstacle(target); !reason.empty()) {
    exclusions.push_back({std::string(lto_name), reason});
  }
  for (const auto &[cause, units] : units_by_cause) {
    exclusions.push_back(
        {fmt::format("{} for {}", cause.first, format_sources(units)), cause.second});
  }
  return exclusions;
}

} // namespace tare
