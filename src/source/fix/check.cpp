// Check mode has no built file to measure, so it counts the units that must keep a copy.
#include "source/fix/entries.h"
#include "source/fix/proof.h"

#include <ranges>

namespace tare::fix {
namespace {

/// About what a unit's start-up code takes for one `std::string`, with its unwinding.
constexpr std::uint64_t bytes_per_construction = 60;

Remedy advice_for(const Object &object, const Facts &facts) {
  return object.spelling.to_literals                                            ? Remedy::Pointer
         : facts.oldest_standard(object) >= 2017 && object.shape == Shape::Data ? Remedy::Inline
                                                                                : Remedy::Extern;
}

} // namespace

CheckResult check(Replay &replay, const Notify &status) {
  Project project(replay, nullptr, status);
  UnitIds sharing;
  for (const auto &[path, readers] : project.readers()) {
    if (readers.size() > 1) {
      sharing.insert(readers.begin(), readers.end());
    }
  }
  for (const Unit &unit : project.units()) {
    if (!is_file(unit.source())) {
      throw Error(short_path(unit.source()) + ": is a source of the build, but does not exist");
    }
  }
  project.parse(sharing);
  const Facts &facts = project.facts();
  if (!facts.errors.empty()) {
    const auto &[unit, error] = *facts.errors.begin();
    throw Error(short_path(project.units()[unit].source()) + ": Clang cannot read it: " + error);
  }
  Proof proof(project);
  std::vector<Entry> entries;
  for (const auto &[key, object] : facts.objects) {
    const bool constructed = object.shape == Shape::Constructed;
    // A source that is listed twice is built for two products.
    NameSet sources;
    for (const Index unit : std::views::keys(object.positions)) {
      if (constructed || object.keepers.contains(unit)) {
        sources.insert(project.units()[unit].source());
      }
    }
    if (sources.size() < 2 || (!constructed && object.shape != Shape::Data) ||
        !proof.fault_of(key).empty()) {
      continue;
    }
    const std::uint64_t each =
        object.size +
        (constructed ? bytes_per_construction * std::max<std::uint64_t>(object.spelling.bound, 1)
                     : 0);
    Entry &entry =
        entries.emplace_back(entry_for(object, {sources.size(), (sources.size() - 1) * each}));
    entry.is_estimate = true;
    entry.remedy = keyword_of(advice_for(object, facts));
    entry.detail = object.spelling.to_literals ? "" : object.stays_local;
  }
  rank(entries);
  const auto read_files = std::views::keys(project.readers());
  return {std::move(entries), {read_files.begin(), read_files.end()}};
}

} // namespace tare::fix
