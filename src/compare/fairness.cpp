#include "compare/fairness.h"

#include "compare/estimates.h"
#include "compare/path_map.h"

#include <fmt/core.h>

#include <deque>
#include <ranges>
#include <set>

namespace tare {
namespace {

/// Whether changing `cause` is known to change what the evidence says of `effect`.
bool follows_from(Setting effect, Setting cause) {
  using enum Setting;
  static const std::multimap<Setting, Setting> effects{{Lto, FunctionSections},
                                                       {Lto, DataSections},
                                                       {Lto, Rtti},
                                                       {Stripped, DebugInfo},
                                                       {Stripped, DebugLevel},
                                                       {DebugInfo, DebugLevel},
                                                       {Pie, PackedRelocations},
                                                       {Linkage, Pie},
                                                       {Linkage, CxxLibrary},
                                                       {Linkage, Relro},
                                                       {Linkage, ExportDynamic},
                                                       {Linkage, PackedRelocations},
                                                       {Cpu, CpuOptions},
                                                       {Cpu, ControlFlow},
                                                       {Cpu, UnwindTables},
                                                       {Exceptions, UnwindTables},
                                                       {Linker, PageSize},
                                                       {Linker, SeparateCode},
                                                       {Cpu, PageSize},
                                                       {Cpu, SeparateCode},
                                                       {Stripped, EmitRelocations}};
  const auto [first, last] = effects.equal_range(cause);
  return std::any_of(first, last, [&](const auto &entry) { return entry.second == effect; });
}

struct FactPair {
  const Fact *before = nullptr;
  const Fact *after = nullptr;
  std::string_view unit; ///< Empty for the file as a whole.
};

class Checker {
  using enum Setting;

public:
  Checker(const Snapshot &before, const Snapshot &after, const std::vector<std::string_view> &vary)
      : before_(before), after_(after), vary_(vary), functions_(before.setup, after.setup) {
    match_units();
  }

  Fairness run() {
    for (std::size_t index = 0; index < settings.size(); ++index) {
      compare(static_cast<Setting>(index));
    }
    compare_functions();
    Fairness result;
    for (auto &[setting, difference] : differences_) {
      estimate_share(difference, before_, after_, functions_);
      (is_excused(setting) ? result.varied : result.mismatches).push_back(difference);
    }
    std::ranges::stable_sort(result.mismatches, std::greater(),
                             [](const Mismatch &mismatch) { return std::abs(mismatch.explains); });
    std::ranges::copy_if(unknown_, std::back_inserter(result.unknown), [&](Setting setting) {
      return !differences_.contains(setting) && !is_varied(setting);
    });
    return result;
  }

private:
  void match_units() {
    const auto paths_of = [](const Setup &setup) {
      std::vector<std::string_view> paths;
      paths.reserve(setup.units.size());
      for (const UnitSetup &unit : setup.units) {
        paths.emplace_back(unit.path);
      }
      return paths;
    };
    const PathMap moved(paths_of(before_.setup), paths_of(after_.setup));
    // One source may be compiled several times, and then the copies pair up in order.
    std::multimap<std::string, const UnitSetup *> waiting;
    for (const UnitSetup &unit : before_.setup.units) {
      waiting.emplace(moved(unit.path), &unit);
    }
    for (const UnitSetup &unit : after_.setup.units) {
      if (const auto twin = waiting.lower_bound(unit.path);
          twin != waiting.end() && twin->first == unit.path) {
        units_.emplace_back(twin->second, &unit);
        waiting.erase(twin);
      }
    }
  }

  [[nodiscard]] bool is_varied(Setting setting) const {
    return std::ranges::find(vary_, info_of(setting).what) != vary_.end();
  }

  [[nodiscard]] bool is_excused(Setting setting) const {
    const bool compiler_differs = differences_.contains(Compiler);
    const auto level = differences_.find(Optimisation);
    if (setting == Fortify && level != differences_.end() &&
        (level->second.old_value == "-O0" || level->second.new_value == "-O0")) {
      return true;
    }
    return is_varied(setting) || (compiler_differs && defaults_.contains(setting)) ||
           std::ranges::any_of(differences_, [&](const auto &other) {
             return follows_from(setting, other.first) && !recorded_.contains(setting);
           });
  }

  /// A unit that only one build has is a change of source, so only units in both are compared.
  void compare(Setting setting) {
    std::vector<FactPair> pairs;
    const auto known_in = [&](const Facts &facts) {
      const auto fact = facts.find(setting);
      return fact != facts.end() && fact->second.known() ? &fact->second : nullptr;
    };
    for (const auto &[old_unit, new_unit] : units_) {
      const FactPair pair{known_in(before_.setup.unit_facts[old_unit->facts]),
                          known_in(after_.setup.unit_facts[new_unit->facts]), new_unit->name};
      if (pair.before != nullptr && pair.after != nullptr &&
          old_unit->language == new_unit->language) {
        pairs.push_back(pair);
      }
    }
    // With no unit in common, the usual value of each language stands in.
    std::deque<Fact> usual;
    for (const Language language : pairs.empty() && units_.empty()
                                       ? std::vector{Language::C, Language::Cxx}
                                       : std::vector<Language>()) {
      const auto old_variants = variants_of(before_.setup, setting, language);
      const auto new_variants = variants_of(after_.setup, setting, language);
      if (!old_variants.empty() && !new_variants.empty()) {
        pairs.push_back({&usual.emplace_back(old_variants.front().fact),
                         &usual.emplace_back(new_variants.front().fact), ""});
      }
    }
    const std::array whole{known_in(before_.setup.facts), known_in(after_.setup.facts)};
    const auto old_variants = variants_of(before_.setup, setting);
    const auto new_variants = variants_of(after_.setup, setting);
    if (pairs.empty() && whole[0] != nullptr && whole[1] != nullptr) {
      pairs.push_back({whole[0], whole[1], ""});
    } else if (pairs.empty() && setting != Standard && setting != Compiler &&
               old_variants.size() == 1 && new_variants.size() == 1 &&
               old_variants.front().fact.known() && new_variants.front().fact.known() &&
               old_variants.front().units.empty() != new_variants.front().units.empty()) {
      pairs.push_back({&old_variants.front().fact, &new_variants.front().fact, ""});
    }
    judge(setting, pairs, !old_variants.empty() && !new_variants.empty());
  }

  void judge(Setting setting, const std::vector<FactPair> &pairs, bool applies) {
    const auto differs = [](const FactPair &pair) { return !pair.before->allows(*pair.after); };
    const auto first = std::ranges::find_if(pairs, differs);
    if (first == pairs.end() || (setting == Fortify && !fortify_differs())) {
      const bool settled = first == pairs.end() && !pairs.empty() &&
                           std::ranges::all_of(pairs, [](const FactPair &pair) {
                             return pair.before->definite() && pair.after->definite();
                           });
      if (applies && !settled) {
        unknown_.push_back(setting);
      }
      return;
    }
    const Fact &old_fact = *first->before;
    const Fact &new_fact = *first->after;
    std::string evidence =
        old_fact.evidence == new_fact.evidence
            ? old_fact.evidence
            : fmt::format("old: {}; new: {}", old_fact.evidence, new_fact.evidence);
    if (const auto count = static_cast<std::size_t>(std::ranges::count_if(pairs, differs));
        !first->unit.empty()) {
      evidence +=
          count == pairs.size()
              ? fmt::format(", in {}", count == 1 ? fmt::format("`{}`", first->unit)
                                                  : fmt::format("all {} units", count))
              : fmt::format(", in {} of {} units, such as `{}`", count, pairs.size(), first->unit);
    }
    differ({setting, is_list(setting) ? own_words(old_fact.value, new_fact.value) : spell(old_fact),
            is_list(setting) ? own_words(new_fact.value, old_fact.value) : spell(new_fact),
            evidence});
    if (old_fact.by_default && new_fact.by_default) {
      defaults_.insert(setting);
    }
    // An option that both builds recorded was given on purpose, whatever else changed.
    if (!first->unit.empty() && old_fact.certainty == Certainty::Recorded &&
        new_fact.certainty == Certainty::Recorded && setting != CpuOptions &&
        setting != DebugLevel) {
      recorded_.insert(setting);
    }
  }

  /// A change of source can add the first checked call, so one function must have changed form.
  [[nodiscard]] bool fortify_differs() const {
    const auto loses_check = [](const Setup &checked, const Setup &plain) {
      return std::ranges::any_of(plain.checkable_imports, [&](const std::string &name) {
        return std::ranges::binary_search(checked.checkable_imports,
                                          fmt::format("__{}_chk", name)) &&
               !std::ranges::binary_search(checked.checkable_imports, name);
      });
    };
    return loses_check(before_.setup, after_.setup) || loses_check(after_.setup, before_.setup);
  }

  void differ(const Mismatch &mismatch) { differences_.try_emplace(mismatch.setting, mismatch); }
  [[nodiscard]] bool is_unknown(Setting setting) const {
    return std::ranges::find(unknown_, setting) != unknown_.end();
  }

  /// Whether nothing that is known to differ, or that may have been varied, changes functions.
  [[nodiscard]] bool code_is_comparable() const {
    const auto changes_code = [](Setting setting) {
      return (setting <= Standard && setting != Linker) || setting == Lto ||
             (setting >= Pie && setting <= Rtti && setting != Relro) || setting == Options;
    };
    return std::ranges::none_of(std::views::keys(differences_), changes_code) &&
           std::ranges::none_of(unknown_, [&](Setting setting) {
             return changes_code(setting) && is_varied(setting);
           });
  }

  /// The functions speak for the settings that are not recorded.
  void compare_functions() {
    for (const auto find : {&SharedFunctions::exceptions, &SharedFunctions::stack_protector}) {
      if (const std::optional<Mismatch> found = (functions_.*find)(code_is_comparable());
          found && is_unknown(found->setting)) {
        differ(*found);
      }
    }
    const auto lto = after_.setup.facts.find(Lto);
    // Sections and linkers change a few bytes of jumps and calls.
    const bool jumps_differ = differences_.contains(FunctionSections) ||
                              differences_.contains(Linker) || is_varied(FunctionSections);
    if (!is_unknown(Options) || !code_is_comparable() || jumps_differ ||
        (lto != after_.setup.facts.end() && lto->second.value == "on")) {
      return;
    }
    if (const auto found = functions_.resized(is_unknown(Optimisation) ? Optimisation : Options)) {
      differ(*found);
    }
  }

  const Snapshot &before_;
  const Snapshot &after_;
  const std::vector<std::string_view> &vary_;
  std::vector<std::pair<const UnitSetup *, const UnitSetup *>> units_;
  SharedFunctions functions_;
  std::map<Setting, Mismatch> differences_;
  std::set<Setting> defaults_; ///< Differences in which neither build chose a value.
  std::set<Setting> recorded_;
  std::vector<Setting> unknown_;
};

} // namespace

Fairness check_fairness(const Snapshot &before, const Snapshot &after,
                        const std::vector<std::string_view> &vary) {
  return Checker(before, after, vary).run();
}

} // namespace tare
