#include "build/validate/unit_analysis.h"

#include "base/names.h"
#include "toolchain/section_names.h"

#include <fmt/format.h>

namespace tare {
namespace {

SharedBytes map_output(const Built &built, const Step &unit) {
  if (!built) {
    throw Error(fmt::format("{} does not compile with its recorded flags: {}",
                            short_path(unit.source_path()), built.outcome.cause()),
                Exit::Refused);
  }
  return map_file(built.path);
}

ObjectSummary summarize_unit(const Step &unit, const ScriptPatterns &script, Replay &replay) {
  const auto summarize = [&](const Built &built) {
    return summarize_object(unit.source_path(), map_output(built, unit), script);
  };
  ObjectSummary summary = summarize(replay.build(unit, {}));
  return summary.is_lto_object
             ? summarize(replay.build(unit, {.compile_flags = {"-fno-lto", "-g0", "-w"}}))
             : summary;
}

SourceScan scan_unit(const Step &unit, Replay &replay) {
  if (is_assembly(unit)) {
    return {};
  }
  if (unit.language.ends_with("cpp-output")) {
    return scan_preprocessed_source(as_text(map_file(unit.source_path()).bytes));
  }
  // The name is the unit's own, since the text is large and is deleted once it is mapped.
  const Built preprocessed = replay.run_like(unit, unit.compile_command({"-E", "-w", "-g0"}),
                                             fmt::format("{}.i", fmt::ptr(&unit)));
  const SharedBytes text = map_output(preprocessed, unit);
  fs::remove(preprocessed.path);
  return scan_preprocessed_source(as_text(text.bytes));
}

NameSet find_used_symbols(const ObjectSummary &object, const NameSet &used_identifiers) {
  NameSet symbols;
  if (used_identifiers.empty()) {
    return symbols;
  }
  Demangler demangler;
  for (const NameSet *definitions :
       {&object.strong_definitions, &object.weak_definitions, &object.local_definitions}) {
    for (const std::string &symbol : *definitions) {
      const std::string name = without_linkage_marks(demangler.brief(symbol));
      // Clang calls a static local of a C function `function.name`.
      const std::string_view identifier =
          without_scope(name).substr(0, without_scope(name).find('<'));
      if (used_identifiers.contains(identifier.substr(identifier.rfind('.') + 1))) {
        symbols.insert(symbol);
      }
    }
  }
  return symbols;
}

} // namespace

UnitAnalyses analyze_units(const std::vector<const Step *> &units, ScriptPatterns &script,
                           Replay &replay) {
  UnitAnalyses analyses;
  for (const Step *unit : units) {
    analyses[unit];
  }
  replay.workers().for_each(units.size(), [&](std::size_t index, std::size_t) {
    analyses.at(units[index]).source = scan_unit(*units[index], replay);
  });
  for (const auto &[unit, analysis] : analyses) {
    std::ranges::copy_if(analysis.source.section_names, std::back_inserter(script.section_globs),
                         [&](const std::string &name) {
                           return is_standard_section(name) && !is_standard_section_stem(name) &&
                                  !has_word(script.section_globs, name);
                         });
  }
  replay.workers().for_each(units.size(), [&](std::size_t index, std::size_t) {
    const Step &unit = *units[index];
    UnitAnalysis &analysis = analyses.at(&unit);
    analysis.object = summarize_unit(unit, script, replay);

    analysis.used_symbols = find_used_symbols(analysis.object, analysis.source.used_identifiers);
  });
  return analyses;
}

} // namespace tare
