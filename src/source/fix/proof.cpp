#include "source/fix/proof.h"

#include "base/sorted.h"
#include "toolchain/option_rules.h"

#include <fmt/core.h>

#include <ranges>

namespace tare::fix {
namespace {

template <class Map, class Name> auto values_at(const Map &map, const Name &name) {
  const auto [first, last] = map.equal_range(name);
  return std::ranges::subrange(first, last) | std::views::values;
}

bool tells_copies_apart(const Comparison &comparison, const std::map<Key, Key> &holders) {
  const auto holding = [&](Cells cells) {
    std::erase_if(cells, [&](Key each) { return !holders.contains(each); });
    return cells;
  };
  const auto is_own = [](Key each) { return kind_of(each) == Cell::Address; };
  const Cells left = holding(comparison.left);
  const Cells right = holding(comparison.right);
  if (left.empty() || right.empty()) {
    // Code that names the object to compare it expects it, maybe from a caller that is out of
    // sight.
    const Cells &own = left.empty() ? comparison.right : comparison.left;
    const Cells &other = left.empty() ? comparison.left : comparison.right;
    return !comparison.spans_range && std::ranges::all_of(own, is_own) && !other.empty();
  }
  const bool has_one_origin =
      left == right && left.size() == 1 && kind_of(left.front()) != Cell::Stored;
  // A range from one object to another is undefined, so the two ends that a function gets are of
  // one.
  const bool is_given_range = comparison.spans_range && std::ranges::none_of(left, is_own) &&
                              std::ranges::none_of(right, is_own);
  return !has_one_origin && !is_given_range;
}

/// The options that change what a function's code does, or which machines can run it.
NameSet options_with_meaning(const Step &unit) {
  NameSet options;
  for (const Words &option : get_lto_compatibility_options(unit.flags)) {
    options.insert(shell_line(option));
  }
  // LTO keeps these for each function, but a definition that moves to another unit does not.
  for (const std::string &flag : unit.flags) {
    if (starts_with_any(flag, {"-fno-strict-", "-fno-exceptions"})) {
      options.insert(flag);
    }
  }
  return options;
}

} // namespace

Proof::Proof(const Project &project, const Globs *private_headers)
    : project_(project), facts_(project.facts()), private_headers_(private_headers),
      flows_(facts_.flows.edges), representations_(facts_.flows.representations),
      references_(references_in(facts_)) {
  for (const Comparison &comparison : facts_.flows.comparisons) {
    for (const Cells *side : {&comparison.left, &comparison.right}) {
      for (const Key each : *side) {
        comparisons_.emplace(each, &comparison);
      }
    }
  }
  for (const auto &[key, object] : facts_.objects) {
    by_symbol_.emplace(object.symbol, &object);
    by_place_.emplace(object.place, &object);
  }
  find_effects();
  find_early_readers();
}

void Proof::find_effects() {
  std::map<Key, Deed> own = facts_.calls.effects;
  for (const auto &[key, function] : facts_.calls.unseen) {
    if (!facts_.calls.defined.contains(key)) {
      own[key] = {function.spot,
                  fmt::format("calls `{}`, whose code is out of sight,", function.what)};
    }
  }
  const auto keys = std::views::keys(own);
  for (const auto &[caller, culprit] :
       Reach(facts_.calls.direct, true).from({keys.begin(), keys.end()})) {
    if (facts_.objects.contains(caller)) {
      effects_[caller] = own[culprit];
    }
  }
}

void Proof::find_early_readers() {
  std::vector<Key> constructed;
  for (const auto &[key, object] : facts_.objects) {
    if (object.shape == Shape::Constructed) {
      constructed.push_back(key);
    }
  }
  std::vector<Edge> edges = facts_.calls.direct;
  append(edges, facts_.calls.indirect);
  const std::map<Key, Key> readers = Reach(edges, true).from(constructed);
  const Reach calls(std::move(edges));
  for (const auto &[starter, deed] : facts_.calls.starters) {
    for (const auto &[read, origin] : calls.from({starter}, &readers)) {
      if (read != starter && std::ranges::binary_search(constructed, read)) {
        early_readers_.emplace(read, starter);
      }
    }
  }
}

std::vector<Key> Proof::early_readers_of(Key key) const {
  const auto readers = values_at(early_readers_, key);
  return {readers.begin(), readers.end()};
}

bool Proof::is_retained(const std::set<Key> &parameters) const {
  return std::ranges::any_of(
      flows_.from({parameters.begin(), parameters.end()}),
      [](const auto &entry) { return kind_of(entry.first) != Cell::Parameter; });
}

bool Proof::depends_on_other_units(const Object &object) const {
  const auto holders = flows_.from({cell(Cell::Address, object.key)});
  return object.shape == Shape::Constructed || std::ranges::any_of(holders, [&](const auto &entry) {
           const auto unseen = facts_.flows.unseen.find(entry.first);
           return kind_of(entry.first) == Cell::Stored ||
                  facts_.flows.dispatched.contains(entry.first) ||
                  (unseen != facts_.flows.unseen.end() &&
                   !facts_.calls.defined.contains(unseen->second));
         });
}

std::string Proof::fault_of_definitions(const Object &object) const {
  const auto source_of = [&](Index unit) { return short_path(project_.units()[unit].source()); };
  for (const Index unit : project_.readers_of(object)) {
    if (const auto error = facts_.errors.find(unit); error != facts_.errors.end()) {
      return fmt::format("Clang cannot read {}, which includes it: {}", source_of(unit),
                         error->second);
    }
  }
  if (object.values.size() > 1) {
    std::vector<Index> units;
    append(units, std::views::values(object.values));
    sort_unique(units);
    return fmt::format("its value or type in {} differs from that in {}", source_of(units.front()),
                       source_of(units.back()));
  }
  if (by_place_.count(object.place) > 1) {
    return "its text defines several objects";
  }
  std::set<Spot> others;
  for (const Object *other : values_at(by_symbol_, object.symbol)) {
    others.insert(other->place);
  }
  if (const auto more = facts_.other_definitions.find(object.symbol);
      more != facts_.other_definitions.end()) {
    others.insert(more->second.begin(), more->second.end());
  }
  others.erase(object.place);
  return others.empty()
             ? ""
             : fmt::format("something else has the same name, at {}", others.begin()->where());
}

std::string Proof::fault_of_options(const Object &object) const {
  if (object.shape != Shape::Function || object.users.empty()) {
    return "";
  }
  const Unit &first = project_.units()[*object.users.begin()];
  const NameSet expected = options_with_meaning(*first.step);
  for (const Index user : object.users) {
    const Unit &other = project_.units()[user];
    Words odd;
    std::ranges::set_symmetric_difference(expected, options_with_meaning(*other.step),
                                          std::back_inserter(odd));
    if (!odd.empty()) {
      return fmt::format("only one of {} and {} compiles it with {}", short_path(first.source()),
                         short_path(other.source()), odd.front());
    }
  }
  return "";
}

std::string Proof::fault_of_effects(const Object &object) const {
  const auto effect = effects_.find(object.key);
  return object.shape != Shape::Constructed || effect == effects_.end()
             ? ""
             : "its constructor or destructor may have side effects: it " + effect->second.told();
}

void Proof::add_byte_reads(const std::map<Key, Key> &holders, std::set<Deed> &deeds) const {
  const auto holder_cells = std::views::keys(holders);
  Cells representation_cells;
  for (const auto &[key, origin] :
       representations_.from({holder_cells.begin(), holder_cells.end()})) {
    if (key != origin) {
      representation_cells.push_back(key);
    }
  }
  for (const auto &[key, origin] : flows_.from(representation_cells)) {
    if (const auto read = facts_.flows.byte_reads.find(key);
        read != facts_.flows.byte_reads.end()) {
      deeds.insert({read->second.spot, "its address is " + read->second.what});
    }
  }
}

std::string Proof::find_export_fault(const std::map<Key, Key> &holders) const {
  std::set<Deed> declarations;
  for (const Key holder : std::views::keys(holders)) {
    if (const auto found = facts_.flows.exported.find(holder);
        found != facts_.flows.exported.end()) {
      declarations.insert(found->second.begin(), found->second.end());
    }
  }
  for (const Deed &declaration : declarations) {
    if (private_headers_ == nullptr || !private_headers_->match(declaration.spot.file->path)) {
      return "its address escapes to code outside the library through " + declaration.told();
    }
  }
  return "";
}

std::string Proof::fault_of_address(const Object &object) const {
  const auto holders = flows_.from({cell(Cell::Address, object.key)});
  std::set<Deed> deeds;
  for (const auto &[holder, origin] : holders) {
    for (const Comparison *comparison : values_at(comparisons_, holder)) {
      if (tells_copies_apart(*comparison, holders)) {
        deeds.insert({comparison->spot, "its address is compared"});
      }
    }
    if (const auto keyed = facts_.flows.keyed.find(holder); keyed != facts_.flows.keyed.end()) {
      deeds.insert({keyed->second.spot, "its address is " + keyed->second.what});
    }
    // Other constants are in memory that cannot be written.
    if (const auto opened = facts_.flows.opened.find(holder);
        opened != facts_.flows.opened.end() && object.shape == Shape::Constructed) {
      deeds.insert(opened->second);
    }
    if (const auto unseen = facts_.flows.unseen.find(holder);
        unseen != facts_.flows.unseen.end() && !facts_.calls.defined.contains(unseen->second) &&
        facts_.calls.unseen.contains(unseen->second)) {
      const Deed &function = facts_.calls.unseen.at(unseen->second);
      deeds.insert(
          {function.spot,
           fmt::format("its address goes to `{}`, whose code is out of sight,", function.what)});
    }
  }
  add_byte_reads(holders, deeds);
  return deeds.empty() ? find_export_fault(holders) : deeds.begin()->told();
}

const std::string &Proof::own_fault_of(const Object &object) {
  const auto [entry, added] = own_faults_.try_emplace(object.key, object.fault);
  for (const auto check : {&Proof::fault_of_definitions, &Proof::fault_of_options,
                           &Proof::fault_of_effects, &Proof::fault_of_address}) {
    if (added && entry->second.empty()) {
      entry->second = (this->*check)(object);
    }
  }
  return entry->second;
}

const std::string &Proof::fault_of(Key key) {
  const auto [entry, added] = faults_.try_emplace(key);
  if (!added) {
    return entry->second;
  }
  entry->second = own_fault_of(facts_.objects.at(key));
  for (const auto &[reached, origin] : references_.from({key})) {
    if (const auto other = facts_.objects.find(reached); entry->second.empty() &&
                                                         other != facts_.objects.end() &&
                                                         !own_fault_of(other->second).empty()) {
      entry->second = fmt::format("it refers to `{}`, which must stay one for each unit: {}",
                                  other->second.name, own_fault_of(other->second));
    }
  }
  return entry->second;
}

} // namespace tare::fix
