#include "compare/side_effects.h"

#include "base/sorted.h"
#include "base/units.h"
#include "waste/finding.h"

#include <fmt/core.h>

namespace tare {
namespace {

std::vector<std::string> only_in(std::vector<std::string> these, std::vector<std::string> those) {
  std::ranges::sort(these);
  std::ranges::sort(those);
  std::vector<std::string> only;
  std::ranges::set_difference(these, those, std::back_inserter(only));
  return only;
}

std::vector<std::string> stable_names(const std::vector<std::string> &names) {
  Demangler demangler;
  std::vector<std::string> stable;
  stable.reserve(names.size());
  for (const std::string &name : names) {
    stable.push_back(without_linkage_marks(demangler.demangle(stable_name(name))));
  }
  sort_unique(stable);
  return stable;
}

/// A kind's total must grow, since which of several equal functions names a finding may change.
void add_new_waste(std::vector<SideEffect> &effects, const Traits &before, const Traits &after,
                   std::string_view kind) {
  std::map<std::string_view, std::int64_t> growth;
  std::int64_t total = 0;
  for (const Traits *traits : {&before, &after}) {
    for (const WasteEntry &entry : traits->waste) {
      if (entry.kind == kind) {
        const auto bytes =
            static_cast<std::int64_t>(std::max(entry.saved.file, entry.saved.memory));
        growth[stable_name(entry.name)] += traits == &after ? bytes : -bytes;
        total += traits == &after ? bytes : -bytes;
      }
    }
  }
  if (total <= 0) {
    return;
  }
  SideEffect &effect = effects.emplace_back(SideEffect{
      "waste",
      fmt::format("{} more {} waste", format_size(static_cast<std::uint64_t>(total)), kind),
      {}});
  for (const auto &[name, bytes] : growth) {
    if (bytes > 0 && !name.starts_with('[')) {
      effect.names.emplace_back(name);
    }
  }
  std::ranges::stable_sort(effect.names, std::greater(),
                           [&](const std::string &name) { return growth.at(name); });
}

int strength_of(std::string_view value) {
  static constexpr auto rising =
      std::to_array<std::string_view>({"off", "explicit", "weaker", "partial", "basic", "return",
                                       "branch", "on", "strong", "stronger", "full", "all"});
  return static_cast<int>(std::ranges::find(rising, value.substr(0, value.find(' '))) -
                          rising.begin());
}

} // namespace

std::vector<SideEffect> find_side_effects(const Snapshot &before, const Snapshot &after,
                                          const Fairness &fairness) {
  std::vector<SideEffect> effects;
  const auto add = [&](std::string_view kind, std::string_view noun, std::string_view rest,
                       std::vector<std::string> names) {
    if (!names.empty()) {
      effects.push_back({kind, count_of(names.size(), noun).append(rest), std::move(names)});
    }
  };
  for (const auto *differences : {&fairness.mismatches, &fairness.varied}) {
    for (const Mismatch &difference : *differences) {
      const SettingInfo &info = info_of(difference.setting);
      if ((info.what == "hardening" || difference.setting == Setting::Pie) &&
          strength_of(difference.new_value) < strength_of(difference.old_value)) {
        effects.push_back({"hardening",
                           fmt::format("lost hardening: {} went from {} to {}", info.name,
                                       difference.old_value, difference.new_value),
                           {}});
      }
    }
  }
  const Traits &old_traits = before.traits;
  const Traits &new_traits = after.traits;
  if (new_traits.executable_stack && !old_traits.executable_stack) {
    effects.push_back({"hardening", "lost hardening: the stack is now executable", {}});
  }
  for (const std::string_view kind : waste_kind_names) {
    add_new_waste(effects, old_traits, new_traits, kind);
  }
  std::vector<std::string> constructed =
      only_in(stable_names(new_traits.constructed), stable_names(old_traits.constructed));
  if (new_traits.initialisers > old_traits.initialisers) {
    effects.push_back(
        {"initialisers",
         fmt::format("{} at start-up", count_of(new_traits.initialisers - old_traits.initialisers,
                                                "more initialiser")),
         std::move(constructed)});
  } else {
    add("initialisers", "more object", " constructed at start-up", std::move(constructed));
  }
  add("exports-added", "new export", "", only_in(new_traits.exports, old_traits.exports));
  add("exports-removed", "export", " removed", only_in(old_traits.exports, new_traits.exports));
  add("unique-symbols", "new STB_GNU_UNIQUE symbol", " (a library with one can never be unloaded)",
      only_in(new_traits.unique_symbols, old_traits.unique_symbols));
  for (const bool added : {true, false}) {
    if (auto names = added ? only_in(after.setup.libraries, before.setup.libraries)
                           : only_in(before.setup.libraries, after.setup.libraries);
        !names.empty()) {
      effects.push_back({added ? "libraries-added" : "libraries-removed",
                         added ? "newly needed" : "no longer needed", std::move(names)});
    }
  }
  return effects;
}

} // namespace tare
