#include "build/validate/unit_constraints.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/settings.h"
#include "toolchain/option_rules.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace tare {
namespace {

/// The first of `names` for which `predicate` holds. Empty if there is none.
template <class Predicate> std::string find_name(const NameSet &names, Predicate predicate) {
  const auto found = std::ranges::find_if(names, predicate);
  return found == names.end() ? "" : *found;
}

std::string find_common_name(const NameSet &names, const NameSet &other_names) {
  return find_name(names, [&](const std::string &name) { return other_names.contains(name); });
}

bool has_exceptions(const Step &unit) {
  const std::string option = last_with_prefix(unit.flags, {"-fexceptions", "-fno-exceptions"});
  return option.empty() ? unit.language.starts_with("c++") : option == "-fexceptions";
}

/// A function in a unit of its own is a common way to keep a compiler from removing a wipe.
bool is_wipe_function(const std::string &name) {
  static const RE2 wipe("(?i)wipe|cleanse|zeroi[sz]e|scrub|burn_?(stack|mem)|mem_?zero|zero_?mem|"
                        "bzero|secure_?(zero|mem|clear|erase)");
  return RE2::PartialMatch(name, wipe);
}

using OptionGroups = std::map<std::vector<Words>, std::vector<const Step *>>;

class ConstraintFinder {
public:
  ConstraintFinder(const Step &link, const std::vector<const Step *> &units,
                   const UnitAnalyses &analyses, const ScriptPatterns &script, Replay &replay)
      : units_(units), analyses_(analyses), script_(script), replay_(replay),
        project_level_(find_project_level(units)), overridden_symbols_(script.assigned_symbols) {
    for (const std::string &assignment : linker_values(link, {"defsym"})) {
      overridden_symbols_.insert(assignment.substr(0, assignment.find('=')));
    }
    NameSet strong_symbols;
    for (const auto &[unit, analysis] : analyses) {
      accesses_fenv_ =
          accesses_fenv_ || analysis.source.accesses_floating_point_environment ||
          std::ranges::any_of(analysis.object.references, is_floating_point_environment_function);
      references_.insert(analysis.object.references.begin(), analysis.object.references.end());
      for (const std::string &name : analysis.object.strong_definitions) {
        if (!strong_symbols.insert(name).second) {
          duplicate_symbols_.insert(name);
        }
      }
    }
    replay.recording().for_each_object(
        link, [&](const StepInput &input, const Step *unit, const Step *archive) {
          if (script.selects_file(archive == nullptr ? "" : archive->output, input.path)) {
            script_selected_units_.insert(unit);
          }
        });
  }

  std::map<const Step *, UnitConstraints> find_constraints() {
    std::map<const Step *, UnitConstraints> constraints;
    OptionGroups lto_groups;
    OptionGroups cxx_groups;
    const bool has_landing_pads = references_.contains("__gxx_personality_v0") ||
                                  references_.contains("__gcc_personality_v0");
    for (const Step *unit : units_) {
      UnitConstraints &constraint = constraints[unit];
      if (is_assembly(*unit)) {
        continue;
      }
      constraint.keeps_flags = find_isolation_reason(*unit);
      constraint.keeps_boundary =
          constraint.keeps_flags.empty() ? find_boundary_reason(*unit) : constraint.keeps_flags;
      if (constraint.keeps_flags.empty()) {
        constraint.keeps_flags = find_code_generation_reason(*unit);
      }
      constraint.excludes_lto = find_lto_reason(*unit);
      if (const std::string option =
              find_option_ignored_at_size_level(unit->flags, replay_.is_clang(*unit));
          !option.empty()) {
        constraint.excludes_size_level = fmt::format("-Os would ignore its {}", option);
      }
      std::vector<Words> options = get_lto_compatibility_options(unit->flags);
      if (unit->language == "c++") {
        cxx_groups[options].push_back(unit);
      }
      // LTO would conclude that nothing unwinds through a unit without exceptions, and would remove
      // the handlers and cleanups of its callers.
      if (has_landing_pads && has_exceptions(*unit)) {
        options.push_back({"-fexceptions"});
        sort_unique(options);
      }
      lto_groups[options].push_back(unit);
    }
    constrain_smaller_groups(lto_groups, &UnitConstraints::excludes_lto, constraints);
    // At another level a unit emits other inline functions, which all units would then share.
    constrain_smaller_groups(cxx_groups, &UnitConstraints::keeps_flags, constraints);
    return constraints;
  }

private:
  /// Why a unit keeps both its flags and its boundary.
  [[nodiscard]] std::string find_isolation_reason(const Step &unit) const {
    const UnitAnalysis &analysis = analyses_.at(&unit);
    if (get_level_options(unit) != project_level_) {
      return fmt::format("it has its own optimization level, {}", optimisation_of(unit));
    }
    if (last_with_prefix(unit.flags, {"-flto", "-fno-lto"}) == "-fno-lto") {
      return "it has -fno-lto";
    }
    if (script_selected_units_.contains(&unit)) {
      return "the linker script selects its object by name";
    }
    if (!analysis.object.named_code_section.empty()) {
      return fmt::format("inlining would move code into or out of its section {}",
                         analysis.object.named_code_section);
    }
    if (const std::string name =
            find_common_name(analysis.object.strong_definitions, overridden_symbols_);
        !name.empty()) {
      return fmt::format("the link replaces its definition of `{}`", name);
    }
    if (analysis.source.has_floating_point && has_target_macro(unit, "__FLT_EVAL_METHOD__ 2")) {
      return "other code generation would change the precision of its x87 arithmetic";
    }
    if (accesses_fenv_ && analysis.source.has_floating_point) {
      return "it has floating-point code, and the program accesses the floating-point environment";
    }
    return "";
  }

  [[nodiscard]] std::string find_boundary_reason(const Step &unit) const {
    const UnitAnalysis &analysis = analyses_.at(&unit);
    for (const std::string &name :
         {analysis.source.wipe_function,
          find_name(analysis.object.strong_definitions, is_wipe_function)}) {
      if (!name.empty()) {
        return fmt::format("inlining `{}` could remove a wipe of memory", name);
      }
    }
    if (const std::string name = find_common_name(analysis.object.named_constants, references_);
        !name.empty()) {
      return fmt::format("other units must read `{}` from its section, where it can be patched",
                         name);
    }
    if (script_.has_sections_command && analysis.object.references.contains("main")) {
      return "it is start-up code, which must finish before any instruction of `main` runs";
    }
    if (analysis.source.has_floating_point && contracts_across_calls(unit)) {
      return "inlining would fuse its multiplications with additions in other units";
    }
    return "";
  }

  /// GCC's default, -ffp-contract=fast, fuses any operations that it sees together.
  [[nodiscard]] bool contracts_across_calls(const Step &unit) const {
    const std::string mode = last_with_prefix(unit.flags, {"-ffp-contract="});
    if (mode.empty() ? replay_.is_clang(unit) : mode != "-ffp-contract=fast") {
      return false;
    }
    return has_target_macro(unit, "_FMA");
  }

  /// Whether the macros that the compiler predefines for the unit's target contain `text`.
  [[nodiscard]] bool has_target_macro(const Step &unit, std::string_view text) const {
    const Built macros = replay_.run_like(
        unit, Words{unit.tool} + machine_options(unit) + Words{"-dM", "-E", "-x", "c", "/dev/null"},
        "macros");
    return macros && as_text(map_file(macros.path).bytes).find(text) != std::string_view::npos;
  }

  /// Why a unit must be compiled as it was, although it could be merged.
  [[nodiscard]] std::string find_code_generation_reason(const Step &unit) const {
    const UnitAnalysis &analysis = analyses_.at(&unit);
    if (!analysis.object.ambiguous_data_section.empty()) {
      return fmt::format("its entries in {} share a name, so their order cannot be checked",
                         analysis.object.ambiguous_data_section);
    }

    if (replay_.is_clang(unit) != replay_.is_clang(*units_.front())) {
      return "it has another compiler than the other units";
    }
    const std::string name =
        find_common_name(analysis.object.strong_definitions, duplicate_symbols_);
    return name.empty() ? "" : fmt::format("another unit also defines `{}`", name);
  }

  [[nodiscard]] std::string find_lto_reason(const Step &unit) const {
    if (const std::string option =
            find_option_incompatible_with_lto(unit.flags, replay_.is_clang(unit));
        !option.empty()) {
      return fmt::format("LTO would ignore its {}", option);
    }
    const ObjectSummary &object = analyses_.at(&unit).object;
    if (!object.named_data_section.empty()) {
      return fmt::format("LTO would move its part of section {}", object.named_data_section);
    }
    for (const NameSet *definitions : {&object.strong_definitions, &object.weak_definitions}) {
      if (const std::string name = find_name(*definitions, is_builtin_function); !name.empty()) {
        return fmt::format("it defines `{}`, which code generation may call after LTO", name);
      }
    }
    return "";
  }

  /// Gives `constraint` to the units outside the largest group, unless they have it already.
  static void constrain_smaller_groups(const OptionGroups &groups,
                                       std::string UnitConstraints::*constraint,
                                       std::map<const Step *, UnitConstraints> &constraints) {
    const auto largest = std::ranges::max_element(groups, {}, [&](const auto &group) {
      return std::ranges::count_if(
          group.second, [&](const Step *unit) { return constraints[unit].keeps_boundary.empty(); });
    });
    for (const auto &[options, units] : groups) {
      std::vector<Words> differing;
      std::ranges::set_symmetric_difference(options, largest->first, std::back_inserter(differing));
      for (const Step *unit : units) {
        if (std::string &reason = constraints[unit].*constraint;
            reason.empty() && !differing.empty()) {
          reason =
              fmt::format("it differs from the other units in {}", shell_line(differing.front()));
        }
      }
    }
  }

  const std::vector<const Step *> &units_;
  const UnitAnalyses &analyses_;
  const ScriptPatterns &script_;
  Replay &replay_;
  Words project_level_;
  NameSet overridden_symbols_;
  NameSet duplicate_symbols_;
  NameSet references_;
  UnitSet script_selected_units_;
  bool accesses_fenv_ = false;
};

} // namespace

Words get_level_options(const Step &unit) {
  Words levels;
  for (const Words &option : options_in(unit.flags)) {
    if (option.front().starts_with("-O") && (levels.empty() || levels.back() != option.front())) {
      levels.push_back(option.front());
    }
  }
  return levels;
}

Words find_project_level(const std::vector<const Step *> &units) {
  std::map<Words, std::size_t> unit_counts;
  for (const Step *unit : units) {
    if (!is_assembly(*unit)) {
      ++unit_counts[get_level_options(*unit)];
    }
  }
  const auto get_rank = [](const std::pair<const Words, std::size_t> &entry) {
    const auto &[levels, unit_count] = entry;
    const std::string level = levels.empty() ? "" : levels.back();
    // An explicit -O0 is more often a unit's own, so it needs more than twice as many units. In a
    // tie, a level that overrides another is a unit's own, and then the rarer level is.
    static const Words by_rising_frequency{"-O0",    "",    "-Og", "-O",  "-O1",
                                           "-Ofast", "-O3", "-Oz", "-Os", "-O2"};
    return std::tuple(level == "-O0" ? unit_count : 2 * unit_count, levels.size() <= 1,
                      std::ranges::find(by_rising_frequency, level) - by_rising_frequency.begin());
  };
  return unit_counts.empty() ? Words() : std::ranges::max_element(unit_counts, {}, get_rank)->first;
}

bool is_builtin_function(std::string_view name) {
  static const RE2 builtin(
      "mem(cpy|move|set|cmp|chr|pcpy)|b(cmp|copy|zero)|st[rp]n?cpy|strn?(len|cat|cmp|dup|casecmp)|"
      "str(r?chr|str|c?spn|pbrk)|(m|c|re|aligned_)alloc|posix_memalign|free|v?(f|s|sn)?printf|"
      "f?put[sc]|putchar|fwrite|abort|l?l?abs|is(digit|ascii)|__aeabi_.*|__stack_chk_.*|"
      "(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|hypot|floor|"
      "ceil|"
      "trunc|l?l?(round|rint)|nearbyint|f(abs|min|max|mod|ma|dim)|copysign|ldexp|frexp|modf|"
      "scalbn|remainder)[fl]?");
  return RE2::FullMatch(re2::StringPiece(name.data(), name.size()), builtin);
}

std::map<const Step *, UnitConstraints>
find_unit_constraints(const Step &link, const std::vector<const Step *> &units,
                      const UnitAnalyses &analyses, const ScriptPatterns &script, Replay &replay) {
  return ConstraintFinder(link, units, analyses, script, replay).find_constraints();
}

} // namespace tare
