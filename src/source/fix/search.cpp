#include "source/fix/search.h"

#include "base/sorted.h"
#include "base/units.h"

#include <fmt/core.h>

namespace tare::fix {
namespace {

using Group = std::vector<Key>;

bool is_smaller(const BuiltSize &one, const BuiltSize &other) {
  return std::pair(one.loaded_bytes, one.sizes.memory) <
         std::pair(other.loaded_bytes, other.sizes.memory);
}

std::vector<Wish> alternatives_for(Shape shape) {
  return shape == Shape::Constructed ? std::vector{Wish::Constexpr, Wish::Extern, Wish::Inline}
         : shape == Shape::Function  ? std::vector<Wish>()
                                     : std::vector{Wish::Extern};
}

class Search {
public:
  Search(Project &project, Remedies &remedies, Trials &trials, Deadlines deadlines,
         const Notify &status)
      : facts_(project.facts()), remedies_(remedies), trials_(trials), deadlines_(deadlines),
        status_(status) {
    best_.trial = trials.original();
  }

  Outcomes run(const std::map<Key, Cost> &costs) {
    const std::vector<Group> groups = groups_of(costs);
    admit(groups);
    refine(groups);
    if (!best_.plan.empty() && !trials_.attempt(best_.plan, true).failure.empty()) {
      // Another product objects, so from here on each trial builds them all.
      everything_ = true;
      wishes_.clear();
      tried_.clear();
      best_ = {.trial = trials_.original(), .tried = best_.tried};
      admit(groups);
    }
    explain(costs);
    return std::move(best_);
  }

private:
  /// Objects of one kind in one header, the costliest first.
  [[nodiscard]] std::vector<Group> groups_of(const std::map<Key, Cost> &costs) const {
    std::map<std::pair<std::string_view, Shape>, Group> by_header;
    for (const auto &[key, cost] : costs) {
      const Object &object = facts_.objects.at(key);
      by_header[{object.place.file->path, object.shape}].push_back(key);
    }
    std::vector<Group> groups;
    for (auto &[name, group] : by_header) {
      sort_by(group, [&](Key key) { return facts_.objects.at(key).place; });
      groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(groups, std::greater(), [&](const Group &group) {
      std::uint64_t bytes = 0;
      for (const Key key : group) {
        bytes += costs.at(key).bytes;
      }
      return bytes;
    });
    return groups;
  }

  [[nodiscard]] Shape shape_of(const Group &group) const {
    return facts_.objects.at(group.front()).shape;
  }

  /// With no wish, the objects are left alone.
  [[nodiscard]] Wishes with(std::span<const Group> groups, std::optional<Wish> wish) const {
    Wishes wishes = wishes_;
    for (const Group &group : groups) {
      for (const Key key : group) {
        if (wish) {
          wishes[key] = *wish;
        } else {
          wishes.erase(key);
        }
      }
    }
    return wishes;
  }

  enum class Verdict : std::uint8_t { Same, Better, NoBetter, Failed };

  Verdict consider(std::span<const Group> groups, std::optional<Wish> wish, Deadline deadline) {
    const Wishes wishes = with(groups, wish);
    const Plan plan = remedies_.plan(wishes);
    if (plan == best_.plan) {
      wishes_ = wishes;
      return Verdict::Same;
    }
    auto known = std::ranges::find(tried_, plan, &std::pair<Plan, Trial>::first);
    if (known == tried_.end() && !plan.empty() && deadline &&
        from_now(trials_.time_for(plan)) > *deadline) {
      ++best_.untried;
      return Verdict::Same;
    }
    if (known == tried_.end()) {
      status_(fmt::format("building variant {}", ++best_.tried));
      known = tried_.emplace(
          known, plan, plan.empty() ? trials_.original() : trials_.attempt(plan, everything_));
    }
    const Trial &trial = known->second;
    // Of two that are as small, the one with fewer changes wins.
    const bool wins = trial.failure.empty() &&
                      trial.size.sizes.file <= trials_.original().size.sizes.file &&
                      (wish ? is_smaller(trial.size, best_.trial.size)
                            : !is_smaller(best_.trial.size, trial.size));
    if (wish && !wins) {
      blame(plan, best_.plan,
            trial.failure.empty() ? verdict_on(trial, best_.trial) : trial.failure,
            groups.size() == 1);
    } else if (!wish && wins) {
      blame(best_.plan, plan, verdict_on(best_.trial, trial), groups.size() == 1);
    }
    if (wins) {
      wishes_ = wishes;
      best_.plan = plan;
      best_.trial = trial;
    }
    return wins ? Verdict::Better : trial.failure.empty() ? Verdict::NoBetter : Verdict::Failed;
  }

  /// Gives the reason to the objects that only the loser has. One that is about a single group
  /// replaces what was known.
  void blame(const Plan &loser, const Plan &winner, const std::string &reason, bool is_specific) {
    for (const auto &[key, choice] : loser) {
      if (!winner.contains(key) && (is_specific || !best_.reasons.contains(key))) {
        best_.reasons[key] = reason;
      }
    }
  }

  static std::string verdict_on(const Trial &with, const Trial &without) {
    const std::int64_t growth = std::max(change(without.size.loaded_bytes, with.size.loaded_bytes),
                                         change(without.size.sizes.file, with.size.sizes.file));
    return growth > 0 ? fmt::format("measured with its like in this header, the fix adds {}",
                                    format_size(growth))
                      : "measured with its like in this header, the fix saves nothing";
  }

  void admit(std::span<const Group> groups) {
    const Verdict verdict = groups.empty() ? Verdict::Same : consider(groups, Wish::Likeliest, {});
    if (verdict == Verdict::Same || verdict == Verdict::Better) {
      return;
    }
    const Group &first = groups.front();
    if (groups.size() > 1) {
      admit(groups.first(groups.size() / 2));
      admit(groups.subspan(groups.size() / 2));
    } else if (verdict == Verdict::Failed && first.size() > 1) {
      const auto middle = first.begin() + static_cast<std::ptrdiff_t>(first.size() / 2);
      for (const Group &half : {Group(first.begin(), middle), Group(middle, first.end())}) {
        admit({&half, 1});
      }
    } else if (verdict == Verdict::Failed) {
      for (const Wish wish : alternatives_for(shape_of(first))) {
        consider(groups, wish, {});
      }
    }
  }

  Deadline deadline_for(const Group &group, std::optional<Wish> wish) {
    // One copy of plain data, with no code to make it, is all that any remedy leaves.
    const bool is_settled = std::ranges::all_of(group, [&](Key key) {
      const Object &object = facts_.objects.at(key);
      const auto choice = best_.plan.find(key);
      return choice != best_.plan.end() &&
             (object.shape == Shape::Data || wish == Wish::Inline ||
              (choice->second.changes_type() && !remedies_.needs_temporaries(object)));
    });
    return best_.plan.empty() ? Deadline() : is_settled ? deadlines_.unlikely : deadlines_.likely;
  }

  void refine(const std::vector<Group> &groups) {
    // Without `static`, a compiler may inline or fold less, so these are the likeliest to cost.
    for (const Shape shape : {Shape::Function, Shape::Scalar}) {
      std::vector<Group> alike = groups;
      std::erase_if(alike, [&](const Group &group) { return shape_of(group) != shape; });
      consider(alike, std::nullopt, deadlines_.likely);
    }
    for (const Group &group : groups) {
      for (const Wish wish : alternatives_for(shape_of(group))) {
        consider({&group, 1}, wish, deadline_for(group, wish));
      }
    }
    for (const Group &group : groups) {
      consider({&group, 1}, std::nullopt, deadline_for(group, std::nullopt));
    }
  }

  void explain(const std::map<Key, Cost> &costs) {
    Wishes all = wishes_;
    for (const auto &[key, cost] : costs) {
      all.emplace(key, Wish::Likeliest);
    }
    std::map<Key, std::string> obstacles;
    remedies_.plan(all, &obstacles);
    for (const auto &[key, cost] : costs) {
      std::string &reason = best_.reasons[key];
      const std::string &obstacle = obstacles[key];
      reason = fmt::format("{}{}{}", obstacle,
                           reason.empty() || obstacle.empty() ? "" : "; otherwise, ", reason);
      reason = reason.empty()
                   ? "its only remedy is unlikely to save, and there was no time to measure it"
                   : reason;
    }
    std::erase_if(best_.reasons, [&](const auto &entry) {
      return best_.plan.contains(entry.first) || !costs.contains(entry.first);
    });
  }

  const Facts &facts_;
  Remedies &remedies_;
  Trials &trials_;
  Deadlines deadlines_;
  const Notify &status_;
  Wishes wishes_;
  Outcomes best_;
  std::vector<std::pair<Plan, Trial>> tried_;
  bool everything_ = false;
};

} // namespace

Outcomes search(Project &project, Remedies &remedies, Trials &trials,
                const std::map<Key, Cost> &costs, Deadlines deadlines, const Notify &status) {
  return Search(project, remedies, trials, deadlines, status).run(costs);
}

} // namespace tare::fix
