#include "compare/recorded_facts.h"

#include "build/arguments.h"
#include "compare/path_map.h"

#include <set>

namespace tare {
namespace {

constexpr std::string_view from_recording = "the recorded build";

struct RecordedUnit {
  const Step *step = nullptr;
  bool in_archive = false;
  Language language = Language::C;
  Facts given;                          ///< By its options.
  const UnitSetup *described = nullptr; ///< By the file.
};

std::vector<RecordedUnit> recorded_units(const RecordedTarget &target) {
  std::vector<RecordedUnit> units;
  std::set<const Step *> seen;
  target.recording->for_each_object(
      *target.step, [&](const StepInput &, const Step *step, const Step *archive) {
        if (step != nullptr && is_any(step->language, {"c", "c++"}) && seen.insert(step).second) {
          const Language language = step->language == "c" ? Language::C : Language::Cxx;
          units.push_back({step, archive != nullptr, language,
                           parse_options(step->flags, language, from_recording)});
        }
      });
  return units;
}

/// Returns the described units that no recorded one stands for. A prefix map or a link may have
/// changed a path, so those that are left are matched by ever shorter endings.
std::vector<const UnitSetup *> pair_up(std::vector<RecordedUnit> &units,
                                       const std::vector<UnitSetup> &described) {
  std::vector<const UnitSetup *> left;
  std::ranges::transform(described, std::back_inserter(left),
                         [](const UnitSetup &unit) { return &unit; });
  for (const int parts : {std::numeric_limits<int>::max(), 3, 2, 1}) {
    std::multimap<std::string, RecordedUnit *, std::less<>> waiting;
    for (RecordedUnit &unit : units) {
      if (unit.described == nullptr) {
        waiting.emplace(path_ending(unit.step->source_path(), parts), &unit);
      }
    }
    for (const UnitSetup *unit : std::exchange(left, {})) {
      if (const auto [first, last] = waiting.equal_range(path_ending(unit->path, parts));
          first != last) {
        first->second->described = unit;
        waiting.erase(first);
      } else {
        left.push_back(unit);
      }
    }
  }
  return left;
}

/// A compiler may turn hardening on by itself, and then the file knows better.
bool is_unsaid(const Step &step, Setting setting, const Fact &given, const Facts &of_file) {
  const auto shown = of_file.find(setting);
  return given.value == "off" &&
         (setting == Setting::StackProtector || setting == Setting::ControlFlow) &&
         last_with_prefix(step.flags, {setting == Setting::ControlFlow ? "-fcf-protection"
                                                                       : "-fno-stack-protector"})
             .empty() &&
         shown != of_file.end() && shown->second.known() && !shown->second.allows(given);
}

/// What a compiler records for the options that it is given, which includes its own defaults.
class CompilerDefaults {
public:
  void learn(const RecordedUnit &unit, const Facts &described) {
    for (const auto &[setting, given] : unit.given) {
      if (const auto fact = described.find(setting);
          fact != described.end() && fact->second.certainty == Certainty::Recorded) {
        known_.try_emplace({unit.step->tool, unit.language, setting, given.value}, fact->second);
      }
    }
  }

  [[nodiscard]] const Fact &added_to(const RecordedUnit &unit, Setting setting) const {
    const Fact &given = unit.given.at(setting);
    const auto found = known_.find({unit.step->tool, unit.language, setting, given.value});
    return found == known_.end() ? given : found->second;
  }

private:
  std::map<std::tuple<std::string_view, Language, Setting, std::string_view>, Fact> known_;
};

} // namespace

void add_recorded_facts(const RecordedTarget &target, Setup &setup) {
  const std::vector<UnitSetup> described = std::exchange(setup.units, {});
  std::vector<RecordedUnit> units = recorded_units(target);
  const std::vector<const UnitSetup *> prebuilt = pair_up(units, described);
  CompilerDefaults defaults;
  for (const RecordedUnit &unit : units) {
    if (unit.described != nullptr) {
      defaults.learn(unit, setup.unit_facts[unit.described->facts]);
    }
  }
  for (const RecordedUnit &unit : units) {
    // Debug info names just the members of an archive that were linked.
    if (unit.described == nullptr && unit.in_archive && described.size() > 1) {
      continue;
    }
    Facts facts = unit.described != nullptr ? setup.unit_facts[unit.described->facts] : Facts();
    for (const auto &[setting, given] : unit.given) {
      if (!is_unsaid(*unit.step, setting, given, setup.facts) &&
          facts[setting].certainty != Certainty::Recorded) {
        facts[setting] = defaults.added_to(unit, setting);
      }
    }
    setup.units.push_back({unit.step->source, unit.step->source_path(), unit.language,
                           setup.unit_facts.add(std::move(facts)),
                           unit.described != nullptr ? unit.described->digest : 0});
  }
  for (const UnitSetup *unit : prebuilt) {
    setup.units.push_back(*unit);
  }
  const Step &link = *target.step;
  setup.facts[Setting::GcSections] = {collects_sections(link) ? "on" : "off", Certainty::Recorded,
                                      std::string(from_recording)};
  if (const std::string linker = last_with_prefix(link.flags, {"-fuse-ld="});
      !linker.empty() && !setup.facts[Setting::Linker].known()) {
    setup.facts[Setting::Linker] = {linker.ends_with("bfd") ? "GNU ld"
                                                            : linker.substr(linker.find('=') + 1),
                                    Certainty::Recorded, std::string(from_recording)};
  }
}

} // namespace tare
