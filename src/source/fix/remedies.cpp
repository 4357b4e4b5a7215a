#include "source/fix/remedies.h"

#include "base/sorted.h"

#include <fmt/format.h>

#include <ranges>

namespace tare::fix {
namespace {

/// About what making and destroying a `std::string` takes, with its unwinding.
constexpr std::uint64_t bytes_per_temporary = 100;

/// Remedies with the same obstacle share it, and a new type is told of once.
std::string summary_of(const std::map<Remedy, std::string> &obstacles) {
  std::vector<std::pair<Words, std::string>> parts;
  for (const auto &[remedy, obstacle] : obstacles) {
    if (obstacle.empty() || (remedy == Remedy::View && obstacles.contains(Remedy::Pointer))) {
      continue;
    }
    const auto same = std::ranges::find(parts, obstacle, &std::pair<Words, std::string>::second);
    (same != parts.end() ? *same : parts.emplace_back(Words(), obstacle))
        .first.push_back(fmt::format("`{}`", keyword_of(remedy)));
  }
  Words told;
  for (const auto &[labels, obstacle] : parts) {
    told.push_back(fmt::format("not {}, since {}", fmt::join(labels, " or "), obstacle));
  }
  return fmt::format("{}", fmt::join(told, "; "));
}

} // namespace

Remedies::Remedies(Project &project, Proof &proof, const Globs &private_headers,
                   const std::map<Key, Cost> &costs)
    : project_(project), facts_(project.facts()), proof_(proof), costs_(costs),
      generators_(project), homes_(project, generators_),
      obstacles_(project, proof, private_headers, generators_, homes_) {}

std::vector<Remedy> Remedies::preferences(const Object &object, Wish wish) {
  using enum Remedy;
  const Prospects &prospects = obstacles_.prospects_of(object);
  const Remedy retyped = prospects.better_type;
  const auto cost = costs_.find(object.key);
  std::vector<Remedy> order =
      wish == Wish::Inline                 ? std::vector{Inline, Extern}
      : wish == Wish::Constexpr            ? std::vector{retyped, Extern}
      : wish == Wish::Extern               ? std::vector{Extern, retyped}
      : object.shape != Shape::Constructed ? std::vector{Inline, Extern}
      : prospects.temporaries <= 1         ? std::vector{retyped, Extern}
      : cost != costs_.end() && prospects.temporaries * bytes_per_temporary < cost->second.bytes
          ? std::vector{Extern, retyped}
          : std::vector{Extern};
  // GCC keeps a guarded initialiser in every unit, so there it is tried only on request.
  const bool is_gcc = !project_.units()[object.positions.begin()->first].dialect.gcc_macros.empty();
  if (object.shape != Shape::Constructed || !is_gcc) {
    order.push_back(Inline);
  }
  std::erase_if(order, [&](Remedy remedy) { return !prospects.allows(remedy); });
  return order;
}

Choice Remedies::choice_of(const Object &object, Remedy remedy) {
  const Prospects &prospects = obstacles_.prospects_of(object);
  Choice choice = prospects.common;
  choice.remedy = remedy;
  choice.is_inline = remedy != Remedy::Extern && prospects.allows(Remedy::Inline);
  const bool moves_pointers = remedy == Remedy::Pointer && !choice.is_inline &&
                              prospects.pointers_stay && prospects.allows(Remedy::Extern);
  if (remedy == Remedy::Extern || prospects.needs_home || moves_pointers) {
    choice.home = likeliest_home(object);
  }
  return choice;
}

Home Remedies::likeliest_home(const Object &object) {
  // What it is made from may be tied to a source that reads that at start-up, and can move there
  // only together with it.
  const std::vector<Home> &homes = homes_.of(object);
  for (const Key other : object.dependencies) {
    for (const Key reader : proof_.early_readers_of(other)) {
      if (const auto home =
              std::ranges::find(homes, facts_.calls.starters.at(reader).spot.file, &Home::file);
          home != homes.end() && generators_.of(home->file->path).empty()) {
        return *home;
      }
    }
  }
  return homes.front();
}

std::string Remedies::obstacle_in(const Plan &plan, const Object &object, Home &home) {
  const Choice &choice = plan.at(object.key);
  if (choice.remedy == Remedy::Inline) {
    for (const Key other : object.dependencies) {
      if (!plan.contains(other) || !plan.at(other).gives_linkage()) {
        return fmt::format("it refers to `{}`, which stays one for each unit",
                           facts_.objects.at(other).name);
      }
    }
  }
  // Only within one source is the order of construction known.
  const std::vector<Home> &homes = homes_.of(object);
  std::optional<Home> forced;
  for (const Key key :
       choice.remedy == Remedy::Extern ? proof_.early_readers_of(object.key) : std::vector<Key>()) {
    const Deed &reader = facts_.calls.starters.at(key);
    const auto fixed = plan.find(key);
    const Spot spot = fixed != plan.end() && fixed->second.remedy == Remedy::Extern
                          ? Spot{fixed->second.home.file, fixed->second.home.offset}
                          : reader.spot;
    const auto found = std::ranges::find(homes, spot.file, &Home::file);
    if (found == homes.end() || found->offset > spot.offset || forced.value_or(*found) != *found ||
        !generators_.of(spot.file->path).empty()) {
      return fmt::format(
          "`{}` at {} reads it before or after `main`, in an order that the link decides",
          reader.what, reader.spot.where());
    }
    forced = *found;
  }
  home = forced.value_or(home);
  return "";
}

Plan Remedies::plan(const Wishes &wishes, std::map<Key, std::string> *obstacles) {
  std::map<Key, std::vector<Remedy>> left;
  std::map<Key, std::map<Remedy, std::string>> refused;
  for (std::vector<std::pair<Key, Wish>> pending(wishes.begin(), wishes.end()); !pending.empty();) {
    const auto [key, wish] = pending.back();
    pending.pop_back();
    const Object &object = facts_.objects.at(key);
    if (!left.contains(key) && obstacles_.to_editing(object).empty()) {
      left[key] = preferences(object, wish);
      for (const Key other : object.dependencies) {
        if (!wishes.contains(other) && !costs_.contains(other)) {
          pending.emplace_back(other, Wish::Inline);
        }
      }
    }
  }
  Plan plan;
  const auto choose = [&](Key key) {
    if (left[key].empty()) {
      plan.erase(key);
    } else {
      plan[key] = choice_of(facts_.objects.at(key), left[key].front());
    }
  };
  const auto refuse = [&](Key key, std::string obstacle) {
    refused[key][plan.at(key).remedy] = std::move(obstacle);
    std::erase(left[key], plan.at(key).remedy);
    choose(key);
  };
  // An object's readers come after it, and their homes decide its own.
  std::vector<Key> order(std::views::keys(left).begin(), std::views::keys(left).end());
  sort_by(order, [&](Key key) {
    return -static_cast<std::int64_t>(facts_.objects.at(key).positions.begin()->second);
  });
  std::ranges::for_each(order, choose);
  for (bool settled = false; !std::exchange(settled, true);) {
    for (const Key key : order) {
      if (const auto entry = plan.find(key); entry != plan.end()) {
        const Home before = entry->second.home;
        std::string obstacle = obstacle_in(plan, facts_.objects.at(key), entry->second.home);
        settled = settled && obstacle.empty() && before == entry->second.home;
        if (!obstacle.empty()) {
          refuse(key, std::move(obstacle));
        }
      }
    }
    for (const Key key : settled ? homes_.changed_by_moving(plan) : std::set<Key>()) {
      if (Choice &choice = plan.at(key); choice.changes_type()) {
        choice.home = {};
      } else {
        refuse(key, fmt::format("its definition would mean something else in {}",
                                short_path(choice.home.file->path)));
      }
      settled = false;
    }
  }
  drop_unneeded(plan, wishes);
  for (const auto &[key, wish] : wishes) {
    if (const Object &object = facts_.objects.at(key);
        obstacles != nullptr && !plan.contains(key)) {
      std::string &obstacle = (*obstacles)[key] = obstacles_.to_editing(object);
      if (obstacle.empty()) {
        refused[key].insert(obstacles_.prospects_of(object).obstacles.begin(),
                            obstacles_.prospects_of(object).obstacles.end());
        obstacle = summary_of(refused[key]);
      }
    }
  }
  return plan;
}

void Remedies::drop_unneeded(Plan &plan, const Wishes &wishes) const {
  std::set<Key> needed;
  for (std::vector<Key> pending(std::views::keys(wishes).begin(), std::views::keys(wishes).end());
       !pending.empty();) {
    const Key key = pending.back();
    pending.pop_back();
    if (plan.contains(key) && needed.insert(key).second && plan.at(key).remedy == Remedy::Inline) {
      append(pending, facts_.objects.at(key).dependencies);
    }
  }
  std::erase_if(plan, [&](const auto &entry) { return !needed.contains(entry.first); });
}

} // namespace tare::fix
