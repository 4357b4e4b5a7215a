#include "transform/shrink/shrink_target.h"

#include "build/arguments.h"
#include "build/validate/post_link.h"
#include "build/validate/user_scripts.h"

#include <fmt/core.h>

namespace tare {
namespace {

Baseline replay_link(const RecordedTarget &target, Replay &replay) {
  if (target.step->kind != StepKind::Link || is_partial_link(*target.step)) {
    throw Error(
        fmt::format("{}: is not linked yet; shrink an executable or shared library that uses it",
                    short_path(target.path)));
  }
  return replay_unchanged(target, replay);
}

} // namespace

ShrinkTarget::ShrinkTarget(const RecordedTarget &target, Replay &replay)
    : recorded(target), baseline(replay_link(target, replay)) {
  const Step &link = get_link();
  refuse_post_link_changes(target.path, baseline.path);
  ScriptPatterns script = read_user_scripts(link);
  const Clock::time_point analysis_start = Clock::now();
  UnitAnalyses analyses = analyze_units(baseline.units, script, replay);
  // A cache hit has no recorded time. The analysis preprocesses each unit, which is about a tenth
  // of a compile.
  constexpr double compile_to_preprocess_ratio = 10;
  const Seconds analysis_time = Clock::now() - analysis_start;
  for (const Step *unit : baseline.units) {
    if (unit->cpu_time_ms == 0 && !unit->input_files.empty()) {
      baseline.time +=
          compile_to_preprocess_ratio * analysis_time / static_cast<double>(baseline.units.size());
    }
  }
  validator = std::make_unique<LinkValidator>(
      link, replay.build(link, {.untouched = baseline.unused, .traces_link = true}), replay, script,
      std::move(analyses));
  constraints =
      find_unit_constraints(link, baseline.units, validator->get_analyses(), script, replay);
  const Words levels = find_project_level(baseline.units);
  project_level = levels.empty() ? "-O0" : levels.back();
  is_clang = replay.is_clang(baseline.units.empty() ? link : *baseline.units.front());
  has_own_script =
      get_file().is_firmware || script.has_sections_command ||
      linker_option(link, {"T", "script", "dT", "section-start", "N", "n", "omagic", "nmagic"});
  has_version_script = linker_option(link, {"version-script"}) || script.tokens.contains("VERSION");
  is_direct_link = tool_named(link.tool) == Tool::Linker;
  wraps_own_function =
      std::ranges::any_of(linker_values(link, {"wrap"}), [&](const std::string &name) {
        return get_file().has_symbol(name) && !get_file().imports.contains(name);
      });
}

std::string ShrinkTarget::find_unwind_requirement() const {
  const LinkedFile &file = get_file();
  for (const char *name : {"pthread_cancel", "pthread_exit", "thrd_exit", "backtrace"}) {
    if (file.has_symbol(name)) {
      return fmt::format("it uses `{}`, which unwinds the stack", name);
    }
  }
  // A static C library has the unwinder in any case, so only an import of it is evidence.
  const bool unwinds = std::ranges::any_of(file.imports, [](const std::string &name) {
    return starts_with_any(name, {"_Unwind_", "__gcc_personality", "__cxa_throw", "_ZSt", "unw_"});
  });
  if (unwinds || file.has_symbol("__gxx_personality_v0")) {
    return "exceptions pass through its code";
  }
  if (is_library()) {
    return "an exception or cancellation in a program that uses the library may pass through it";
  }
  for (const StepInput &input : get_link().inputs) {
    if (is_shared_library(input.path) && is_file(input.path)) {
      if (const LinkedFile library = read_linked_file(input.path);
          library.has_symbol("__gxx_personality_v0") || library.has_symbol("pthread_cancel")) {
        return fmt::format("`{}` may unwind through its code", short_path(input.path));
      }
    }
  }
  return "";
}

std::string ShrinkTarget::find_lazy_binding_requirement() const {
  if (get_image().linkage.binds_now) {
    return "";
  }
  if (has_word(linker_values(get_link(), {"z"}), "lazy")) {
    return "the link has -z lazy";
  }
  if (has_unit(
          [&](const Step &unit) { return validator->get_analyses().at(&unit).source.has_ifunc; }) &&
      is_library()) {
    return "its ifunc resolvers would run before the C library is initialized";
  }
  for (const std::string &name : get_manifest().get_keys(ManifestField::LazyImport)) {
    if (*get_manifest().find_value(ManifestField::LazyImport, name) == Words{"lazy"}) {
      return fmt::format("import `{}` is bound lazily, and an older library may lack it", name);
    }
  }
  return "";
}

} // namespace tare
