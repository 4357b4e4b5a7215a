#include "source/merge/isolation.h"

#include "base/sorted.h"
#include "build/validate/unit_constraints.h"
#include "build/validate/user_scripts.h"

#include <fmt/format.h>

namespace tare::merge {
namespace {

std::string describe_left_out_unit(const Job &job, const Step &unit) {
  const auto entry =
      std::ranges::find(job.isolation_reasons, &unit, &std::pair<const Step *, std::string>::first);
  if (entry != job.isolation_reasons.end()) {
    return entry->second;
  }
  if (unit.language == "c") {
    return "excluded";
  }
  return unit.language == "c++" ? "C++" : unit.language;
}

/// The last -D or -U option for _FORTIFY_SOURCE, without its prefix. Empty if the macro is
/// undefined.
std::string get_fortify_setting(const Step &unit) {
  std::string setting;
  for (const std::string &flag : unit.flags) {
    if (const std::size_t index = flag.rfind("_FORTIFY_SOURCE"); index != std::string::npos) {
      setting = flag.substr(0, index).ends_with("-U") ? "" : flag.substr(index);
    }
  }
  return setting;
}

/// The C library's headers are read once, so all merged units get one level of fortification.
void isolate_other_fortify_levels(Job &job) {
  std::map<std::string, std::vector<const Step *>> units_by_setting;
  for (const Step *unit : job.merged) {
    units_by_setting[get_fortify_setting(*unit)].push_back(unit);
  }
  const auto largest = std::ranges::max_element(
      units_by_setting, {}, [](const auto &entry) { return entry.second.size(); });
  for (const auto &[setting, units] : units_by_setting) {
    if (setting != largest->first) {
      isolate_units(job, {units, "it differs from the other units in _FORTIFY_SOURCE"});
    }
  }
}

} // namespace

void isolate_units(Job &job, const IsolationRequest &request) {
  for (const Step *unit : request.units) {
    std::erase(job.merged, unit);
    job.left_out.push_back(unit);
    job.isolation_reasons.emplace_back(unit, request.reason);
  }
}

void isolate_constrained_units(Job &job, const std::vector<const Step *> &units, Replay &replay) {
  job.script = read_user_scripts(job.link);
  try {
    job.analyses = analyze_units(units, job.script, replay);
  } catch (const Error &) {
    // Nothing has compiled these sources before. Parsing them gives the better message.
    if (job.target == nullptr) {
      return;
    }
    throw;
  }
  for (const auto &[unit, constraints] :
       find_unit_constraints(job.link, job.merged, job.analyses, job.script, replay)) {
    if (!constraints.keeps_boundary.empty()) {
      isolate_units(job, {{unit}, constraints.keeps_boundary});
    }
  }
  isolate_other_fortify_levels(job);
}

void require_merged_unit(const Job &job) {
  if (job.merged.empty()) {
    Words names;
    for (const Step *unit : first_of(job.left_out, 5)) {
      names.push_back(fmt::format("{} ({})", short_path(unit->source_path()),
                                  describe_left_out_unit(job, *unit)));
    }
    throw Error(fmt::format("only C can be merged, and no C unit is left{}{}",
                            names.empty() ? "" : ": ", fmt::join(names, ", ")),
                Exit::Refused);
  }
}

} // namespace tare::merge
