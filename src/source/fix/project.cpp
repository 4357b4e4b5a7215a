#include "source/fix/project.h"

#include "base/units.h"
#include "build/arguments.h"
#include "build/baseline.h"
#include "build/session.h"
#include "build/staleness.h"
#include "source/fix/reader.h"

#include <fmt/core.h>

namespace tare::fix {

bool overlap(const UnitIds &one, const UnitIds &other) {
  return std::ranges::any_of(one, [&](Index unit) { return other.contains(unit); });
}

Project::Project(Replay &replay, const Step *target, const Notify &status)
    : replay_(replay), status_(status) {
  const Recording &recording = replay.recording();
  if (target == nullptr) {
    std::vector<const Step *> steps;
    for (const Step &step : recording.steps()) {
      steps.push_back(&step);
    }
    products_.push_back({nullptr, add_units(steps)});
    scan();
    return;
  }
  add_product(*target, true);
  std::set<const Step *> taken{target};
  for (const Step &step : recording.steps()) {
    for (const StepInput &input : step.inputs) {
      taken.insert(recording.maker_of(input));
    }
  }
  for (const Step *link : recording.targets()) {
    link != target ? add_product(*link, false) : void();
  }
  for (const Step &step : recording.steps()) {
    if (step.kind == StepKind::Archive && !taken.contains(&step) && is_file(step.output)) {
      add_product(step, false);
    }
  }
  scan();
  find_current_units();
}

void Project::find_current_units() {
  std::vector<const Step *> steps;
  std::ranges::transform(units_, std::back_inserter(steps), &Unit::step);
  const InputSnapshot snapshot(replay_.recording(), steps, replay_.workers());
  const UnitSet &verified_units = replay_.get_session().get_verified_units();
  std::mutex mutex;
  replay_.workers().for_each(steps.size(), [&](std::size_t index, std::size_t) {
    const Step *unit = steps[index];
    const bool is_verified = products_.front().units.contains(static_cast<Index>(index))
                                 ? verified_units.contains(unit)
                                 : snapshot.is_verified(*unit);
    if (is_verified && digest_of_file(unit->output) == unit->digest) {
      const std::scoped_lock lock(mutex);
      current_.insert(unit);
    }
  });
}

void Project::add_product(const Step &step, bool is_target) {
  const bool is_shared =
      has_word(step.flags, "-shared") || linker_option(step, {"shared", "Bshareable"});
  const bool is_unlinked = step.kind == StepKind::Archive || is_partial_link(step);
  products_.push_back({&step, add_units(replay_.recording().units_of(step)),
                       is_shared || (is_unlinked && is_target),
                       is_shared || is_unlinked || has_word(step.flags, "-rdynamic") ||
                           linker_option(step, {"E", "export-dynamic", "dynamic-list"})});
}

UnitIds Project::add_units(const std::vector<const Step *> &steps) {
  for (const Step *unit : steps) {
    if (is_any(unit->language, {"c", "c++"}) &&
        ids_.try_emplace(unit, static_cast<Index>(units_.size())).second) {
      units_.push_back({unit});
    }
  }
  return ids_of(steps);
}

UnitIds Project::ids_of(const std::vector<const Step *> &steps) const {
  UnitIds units;
  for (const Step *unit : steps) {
    if (const auto id = ids_.find(unit); id != ids_.end()) {
      units.insert(id->second);
    }
  }
  return units;
}

void Project::scan() {
  status_("finding the headers of each unit");
  IncludeScanner scanner;
  std::mutex mutex;
  replay_.workers().for_each(units_.size(), [&](std::size_t index, std::size_t) {
    Unit &unit = units_[index];
    unit.dialect = dialect_of(*unit.step, replay_.recording().root(), replay_);
    // A source that is gone is for the replay to complain of.
    unit.readings = is_file(unit.step->source_path())
                        ? scanner.scan(unit.dialect, unit.step->source)
                        : std::vector{Reading{unit.step->source_path(), unit.step->directory}};
    throw_if_interrupted();
    const std::scoped_lock lock(mutex);
    for (const Reading &reading : unit.readings) {
      readers_[reading.path].insert(static_cast<Index>(index));
    }
  });
}

void Project::read_names() {
  replay_.workers().for_each(units_.size(), [&](std::size_t index, std::size_t) {
    const Step &step = *units_[index].step;
    units_[index].names = names_in_file(current_.contains(&step) ? step.output : "");
  });
}

const UnitIds &Project::readers_of(const Object &object) const {
  static const UnitIds nobody;
  const auto found = readers_.find(object.place.file->path);
  return found == readers_.end() ? nobody : found->second;
}

std::vector<const Product *> Project::products_with(const UnitIds &units) const {
  std::vector<const Product *> found;
  for (const Product &product : products_) {
    if (overlap(units, product.units)) {
      found.push_back(&product);
    }
  }
  return found;
}

std::string Project::replay_target(const RecordedTarget &target) {
  const Baseline baseline = replay_unchanged(target, replay_, current_);
  linked_[&products_.front()] = ids_of(baseline.units);
  return baseline.path;
}

const UnitIds &Project::linked_by(const Product &product) {
  const auto [entry, added] = linked_.try_emplace(&product);
  if (added) {
    entry->second = product.step == nullptr
                        ? product.units
                        : ids_of(find_linked_units(*product.step, replay_, current_).units);
  }
  return entry->second;
}

std::uint64_t Project::copies_of(const Object &object) {
  const UnitIds &linked = linked_by(products_.front());
  return std::ranges::count_if(object.positions,
                               [&](const auto &entry) { return linked.contains(entry.first); });
}

UnitIds Project::linked_with(const UnitIds &units) const {
  // A shared library's addresses reach programs that have none of its units.
  const bool is_shared = std::ranges::any_of(products_with(units), &Product::is_library);
  UnitIds all;
  for (const Product &product : products_) {
    if (is_shared || overlap(units, product.units)) {
      all.insert(product.units.begin(), product.units.end());
    }
  }
  return all;
}

UnitIds Project::scouts() {
  // A header may define an object only for some of its readers, so the objects' names count too.
  const UnitIds &linked = linked_by(products_.front());
  std::map<std::string_view, std::vector<Index>> holders;
  for (const Index index : linked) {
    for (const Reading &reading : std::span(units_[index].readings).subspan(1)) {
      holders[reading.path].push_back(index);
    }
    for (const std::string &name : units_[index].names.locals) {
      holders[name].push_back(index);
    }
  }
  UnitIds chosen;
  for (const auto &[name, units] : holders) {
    if (units.size() > 1 &&
        std::ranges::none_of(units, [&](Index unit) { return chosen.contains(unit); })) {
      chosen.insert(
          std::ranges::max(units, {}, [&](Index unit) { return units_[unit].readings.size(); }));
    }
  }
  return chosen;
}

std::string Project::who_has_global(const Object &object) {
  for (const Product *product : products_with(readers_of(object))) {
    const auto [entry, added] = globals_.try_emplace(product);
    const auto take = [&, &owners = entry->second](const NameSet &names, const std::string &file) {
      for (const std::string &name : names) {
        owners.try_emplace(name, file);
      }
    };
    for (const Index unit : added ? product->units : UnitIds()) {
      take(units_[unit].names.globals, units_[unit].source());
    }
    for (const std::string &path : added ? foreign_inputs(*product->step, replay_) : NameSet()) {
      const auto [names, is_new] = foreign_globals_.try_emplace(path);
      take(is_new ? names->second = names_in_file(path).globals : names->second, path);
    }
    // In `extern "C"`, a function's symbol is its bare name.
    for (const std::string &name : {object.symbol, object.name}) {
      if (const auto owner = entry->second.find(name); owner != entry->second.end()) {
        return owner->second;
      }
    }
  }
  return "";
}

bool Project::has_parsed(const UnitIds &units) const {
  return std::ranges::all_of(units, [&](Index unit) { return units_[unit].is_parsed; });
}

ExportScope Project::get_export_scope(Index unit) const {
  ExportScope scope = ExportScope::None;
  for (const Product *product : products_with({unit})) {
    if (product->is_library) {
      // A static link also resolves hidden symbols.
      const bool is_static =
          product->step->kind == StepKind::Archive || is_partial_link(*product->step);
      scope = std::max(scope,
                       is_static ? ExportScope::ExternalLinkage : ExportScope::DefaultVisibility);
    }
  }
  return scope;
}

void Project::parse(const UnitIds &units) {
  std::vector<Index> fresh;
  std::ranges::copy_if(units, std::back_inserter(fresh), [&](Index unit) {
    return !std::exchange(units_[unit].is_parsed, true) && is_file(units_[unit].source());
  });
  std::mutex mutex;
  std::size_t done = 0;
  replay_.workers().for_each(fresh.size(), [&](std::size_t index, std::size_t) {
    const Unit &unit = units_[fresh[index]];
    Facts facts = read_unit(unit.dialect, unit.step->source, fresh[index],
                            get_export_scope(fresh[index]), files_);
    throw_if_interrupted();
    const std::scoped_lock lock(mutex);
    facts_.absorb(std::move(facts));
    status_(fmt::format("read {} of {}", ++done, count_of(fresh.size(), "unit")));
  });
}

} // namespace tare::fix
