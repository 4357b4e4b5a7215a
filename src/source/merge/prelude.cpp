#include "source/merge/prelude.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

using Macros = std::map<std::string_view, Macro>;

/// The C library reads these once, in its first header.
bool selects_features(std::string_view name) {
  return (name.starts_with('_') && !name.starts_with("__") &&
          name.find("_SOURCE") != std::string_view::npos && name != "_FORTIFY_SOURCE") ||
         is_any(name, {"_FILE_OFFSET_BITS", "_TIME_BITS", "_FORTIFY_SOURCE"});
}

Macros state_after(const UnitFacts &facts, std::size_t events, bool (*wanted)(const MacroEvent &)) {
  Macros macros;
  for (const MacroEvent &event : std::span(facts.events).first(events)) {
    if (wanted(event)) {
      macros[event.name] = event.macro;
    }
  }
  std::erase_if(macros, [](const auto &entry) { return entry.second.definition.empty(); });
  return macros;
}

bool are_same(const Macros &one, const Macros &other) {
  return std::ranges::equal(one, other, [](const auto &left, const auto &right) {
    return left.second.definition == right.second.definition;
  });
}

Macros common_definitions(const Units &units) {
  Macros common;
  for (const UnitFacts &facts : units) {
    const Macros own = state_after(facts, facts.inclusions.front().first_event,
                                   [](const MacroEvent &) { return true; });
    common = &facts == &units.front() ? own : common;
    std::erase_if(common, [&](const auto &entry) {
      return !own.contains(entry.first) ||
             own.at(entry.first).definition != entry.second.definition;
    });
  }
  return common;
}

/// Nothing if the units agree, since the first of them then chooses for all.
std::optional<Macros> all_features(const Units &units) {
  std::optional<Macros> all;
  bool differ = false;
  for (const UnitFacts &facts : units) {
    if (!facts.uses_features_header) {
      continue;
    }
    const Macros own = state_after(facts, facts.events.size(), [](const MacroEvent &event) {
      return selects_features(event.name);
    });
    differ = differ || (all && !are_same(*all, own));
    all = all.value_or(own);
    for (const auto &[name, macro] : own) {
      Macro &widest = (*all)[name];
      widest = std::pair(macro.definition.size(), macro.definition) >
                       std::pair(widest.definition.size(), widest.definition)
                   ? macro
                   : widest;
    }
  }
  if (differ &&
      std::ranges::any_of(*all, [](const auto &entry) { return entry.first == "_GNU_SOURCE"; })) {
    // It implies the rest.
    std::erase_if(*all, [](const auto &entry) {
      return entry.first.ends_with("_SOURCE") &&
             !is_any(entry.first, {"_GNU_SOURCE", "_FORTIFY_SOURCE"});
    });
  }
  return differ ? all : std::nullopt;
}

} // namespace

void write_prelude(const Plan &plan, const Style &style, MacroScope &macros, Output &out) {
  out.line(style.opening);
  if (replaces_allocator(plan.units)) {
    out.blank_line();
    out.comment("The C library calls this file's allocator, so its functions are no leaves.");
    out.line("#define __leaf__");
  }
  Macros common = common_definitions(plan.units);
  if (const std::optional<Macros> features = all_features(plan.units)) {
    out.blank_line();
    out.comment(
        "The units ask the C library for different features, so it is asked for all of them.");
    for (const auto &[name, macro] : *features) {
      out.line(fmt::format("#undef {}", name));
      macros.define(name, {macro.definition, Origin::CommandLine});
    }
    std::erase_if(common, [](const auto &entry) { return selects_features(entry.first); });
    macros.begin_unit(plan.units.front());
    macros.include({.header = "<features.h>"});
  }
  if (!common.empty()) {
    out.blank_line();
    out.comment("What every unit was compiled with.");
    for (const auto &[name, macro] : common) {
      out.line(fmt::format("#undef {}", name));
      macros.define(name, macro);
    }
  }
  if (std::ranges::any_of(plan.identities, [&](const Identity &identity) {
        return plan.entity(identity).is_ordered;
      })) {
    out.blank_line();
    out.comment("Constructors, and entries of a section, must stay in the order of the link.");
    out.line(fmt::format("#define {0}\n#ifdef __has_attribute\n#if __has_attribute(no_reorder)\n"
                         "#undef {0}\n#define {0} __attribute__((no_reorder))\n#endif\n#endif",
                         in_order_macro));
  }
  if (!style.ignored_warnings.empty()) {
    out.blank_line();
    out.comment("These warnings come only from seeing all the units at once.");
    out.line("#pragma GCC diagnostic ignored \"-Wpragmas\"\n#pragma GCC diagnostic ignored "
             "\"-Wunknown-warning-option\"");
    for (const std::string &warning : style.ignored_warnings) {
      out.line(fmt::format("#pragma GCC diagnostic ignored \"-W{}\"", warning));
    }
  }
}

} // namespace tare::merge
