#include "source/fix/facts.h"

#include "base/sorted.h"

#include <fmt/core.h>

#include <ranges>

namespace tare::fix {
namespace {

void absorb_deeds(std::map<Key, Deed> &all, std::map<Key, Deed> &more) {
  for (auto &[key, deed] : more) {
    note(all, key, std::move(deed));
  }
}

/// Most edges come from headers, and so again with each unit.
void absorb_edges(std::vector<Edge> &all, std::vector<Edge> &more) {
  if (all.size() + more.size() > all.capacity()) {
    sort_unique(all);
    all.reserve(2 * (all.size() + more.size()));
  }
  append(all, more);
}

void absorb_object(Object &known, Object &more) {
  if (more.positions.begin()->first < known.positions.begin()->first) {
    std::swap(known, more);
  }
  known.positions.merge(more.positions);
  known.users.merge(more.users);
  known.keepers.merge(more.keepers);
  known.dependencies.merge(more.dependencies);
  for (const auto &[value, unit] : more.values) {
    Index &first = known.values.try_emplace(value, unit).first->second;
    first = std::min(first, unit);
  }
  for (std::string Object::*reason : {&Object::fault, &Object::stays_local, &Object::unedited}) {
    known.*reason = std::max(known.*reason, more.*reason);
  }
  if (known.place != more.place) {
    known.unedited = "its units see different definitions of it";
  }
}

} // namespace

std::strong_ordering Spot::operator<=>(const Spot &other) const {
  return file == other.file                         ? offset <=> other.offset
         : file == nullptr || other.file == nullptr ? (file == nullptr) <=> (other.file == nullptr)
                                                    : file->path <=> other.file->path;
}

std::string Spot::where() const {
  return file == nullptr ? "a system header" : fmt::format("{}:{}", short_path(file->path), line());
}

std::string Deed::told() const { return fmt::format("{} at {}", what, spot.where()); }

void note(std::map<Key, Deed> &deeds, Key key, Deed deed) {
  if (const auto known = deeds.find(key); known == deeds.end() || deed < known->second) {
    deeds[key] = std::move(deed);
  }
}

Flows without_locals(Flows flows) {
  std::map<Key, Cells> into_local;
  for (const auto &[from, to] : flows.edges) {
    if (kind_of(to) == Cell::Local) {
      into_local[to].push_back(from);
    }
  }
  const auto resolved = [&](Cells pending) {
    std::set<Key> seen;
    while (!pending.empty()) {
      const Key next = pending.back();
      pending.pop_back();
      if (seen.insert(next).second && kind_of(next) == Cell::Local) {
        append(pending, into_local[next]);
      }
    }
    std::erase_if(seen, [](Key each) { return kind_of(each) == Cell::Local; });
    return Cells(seen.begin(), seen.end());
  };
  Flows result{.dispatched = std::move(flows.dispatched),
               .unseen = std::move(flows.unseen),
               .representations = std::move(flows.representations),
               .exported = std::move(flows.exported)};
  sort_unique(flows.edges);
  for (const auto &[from, to] : flows.edges) {
    for (const Key source : kind_of(to) == Cell::Local ? Cells() : resolved({from})) {
      result.edges.emplace_back(source, to);
    }
  }
  for (const Comparison &each : flows.comparisons) {
    result.comparisons.insert(
        {each.spot, resolved(each.left), resolved(each.right), each.spans_range});
  }
  for (const auto deeds : {&Flows::keyed, &Flows::opened, &Flows::byte_reads}) {
    for (const auto &[key, deed] : flows.*deeds) {
      for (const Key source : resolved({key})) {
        note(result.*deeds, source, deed);
      }
    }
  }
  return result;
}

const std::map<Spot, Use> &Facts::uses_of(const Object &object) const {
  static const std::map<Spot, Use> unused;
  const auto found = uses.find(object.key);
  return found == uses.end() ? unused : found->second;
}

unsigned Facts::oldest_standard(const Object &object) const {
  return std::ranges::min(std::views::keys(object.positions) |
                          std::views::transform([&](Index unit) { return standards.at(unit); }));
}

void Facts::add_use(Key object, Spot spot, Use use) {
  // A template or a macro makes several uses of one spelling.
  Use &known = uses[object].try_emplace(spot, use).first->second;
  known.as_view = known.as_view == use.as_view ? known.as_view : std::nullopt;
  known.as_pointer = known.as_pointer == use.as_pointer ? known.as_pointer : std::nullopt;
  known.parameters.merge(use.parameters);
  known.needs_constant = known.needs_constant || use.needs_constant;
}

void Facts::absorb(Facts unit) {
  objects.merge(unit.objects);
  for (auto &[key, object] : unit.objects) {
    absorb_object(objects[key], object);
  }
  for (auto &[key, spots] : unit.uses) {
    for (auto &[spot, use] : spots) {
      add_use(key, spot, std::move(use));
    }
  }
  explained.merge(unit.explained);
  for (auto &[symbol, spots] : unit.other_definitions) {
    other_definitions[symbol].merge(spots);
  }
  absorb_edges(calls.direct, unit.calls.direct);
  absorb_edges(calls.indirect, unit.calls.indirect);
  absorb_deeds(calls.effects, unit.calls.effects);
  absorb_deeds(calls.unseen, unit.calls.unseen);
  absorb_deeds(calls.starters, unit.calls.starters);
  calls.defined.merge(unit.calls.defined);
  absorb_edges(flows.edges, unit.flows.edges);
  flows.comparisons.merge(unit.flows.comparisons);
  absorb_deeds(flows.keyed, unit.flows.keyed);
  absorb_deeds(flows.opened, unit.flows.opened);
  flows.dispatched.merge(unit.flows.dispatched);
  flows.unseen.merge(unit.flows.unseen);
  absorb_edges(flows.representations, unit.flows.representations);
  absorb_deeds(flows.byte_reads, unit.flows.byte_reads);
  for (auto &[key, declarations] : unit.flows.exported) {
    flows.exported[key].merge(declarations);
  }
  errors.merge(unit.errors);
  standards.merge(unit.standards);
  in_c.merge(unit.in_c);
}

} // namespace tare::fix
