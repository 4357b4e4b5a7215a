#include "transform/shrink/optimizer_guards.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/settings.h"
#include "build/validate/symbol_fields.h"

namespace tare {
namespace {

bool is_unoptimized(const ShrinkTarget &target) { return target.project_level == "-O0"; }

bool has_low_level(const ShrinkTarget &target) {
  return is_any(target.project_level, {"-O0", "-O", "-O1", "-Og"});
}

/// The guards for anything that lets the optimizer see more.
Words get_common_guards(const ShrinkTarget &target) {
  Words flags;
  // Address 0 is memory on many microcontrollers.
  if (target.has_own_script) {
    flags.emplace_back("-fno-delete-null-pointer-checks");
  }
  // Unoptimized, Clang calls every interposable function through the PLT.
  if (target.is_clang && target.is_library() && is_unoptimized(target) &&
      !linker_option(target.get_link(), {"Bsymbolic", "Bsymbolic-functions"})) {
    flags.emplace_back("-fsemantic-interposition");
  }
  // The program's own version of a library function may do more than the standard says.
  NameSet replaced;
  std::ranges::copy_if(target.get_manifest().get_keys(ManifestField::Definition),
                       std::inserter(replaced, replaced.end()), is_builtin_function);
  std::ranges::copy_if(linker_values(target.get_link(), {"wrap"}),
                       std::inserter(replaced, replaced.end()), is_builtin_function);
  // Clang assumes that an allocation leaves errno unchanged.
  if (target.is_clang && (target.get_file().has_symbol("__errno_location") ||
                          target.get_file().has_symbol("__errno"))) {
    std::ranges::copy_if(
        Words{"malloc", "calloc", "realloc", "strdup"}, std::inserter(replaced, replaced.end()),
        [&](const std::string &name) { return target.get_file().has_symbol(name); });
  }
  for (const std::string &name : replaced) {
    if (!name.starts_with("__")) {
      flags.push_back("-fno-builtin-" + name);
    }
  }
  return flags;
}

/// At -O2, GCC proves most calls of `std::__throw_bad_array_new_length` dead, and at -Os it keeps
/// them, which needs GLIBCXX_3.4.29. If the original does not import it, every call is dead, and
/// can name the function that older headers call there.
Words get_libstdcxx_guards(const ShrinkTarget &target) {
  const Words *version =
      target.get_manifest().find_value(ManifestField::RequiredVersion, "GLIBCXX");
  return version != nullptr &&
                 split_symbol_version(version->front()) < split_symbol_version("GLIBCXX_3.4.29")
             ? Words{"-D__throw_bad_array_new_length=__throw_bad_alloc"}
             : Words();
}

} // namespace

Words get_level_guards(const ShrinkTarget &target) {
  Words flags = get_common_guards(target) + get_libstdcxx_guards(target);
  if (has_low_level(target)) {
    append(flags, Words{"-fno-strict-aliasing"} + get_wipe_guard_flags());
    const bool may_have_fma = !target.is_x86() || target.has_unit([](const Step &unit) {
      return !last_with_prefix(unit.flags, {"-march=", "-mfma", "-mavx512"}).empty();
    });
    // Clang fuses at every level where it can, and elsewhere only when it folds constants.
    if (target.is_clang != may_have_fma) {
      flags.emplace_back("-ffp-contract=off");
    }
  }
  // Headers then choose the same branches, and _FORTIFY_SOURCE stays inactive.
  if (is_unoptimized(target)) {
    flags.emplace_back("-U__OPTIMIZE__");
  }
  return flags;
}

std::map<const Step *, Words> get_level_unit_guards(const ShrinkTarget &target) {
  std::map<const Step *, Words> unit_flags;
  for (const auto &[unit, analysis] : target.validator->get_analyses()) {
    // Otherwise the loop in a definition of `memset` becomes a call of `memset`.
    if (std::ranges::any_of(analysis.object.strong_definitions, is_builtin_function) ||
        std::ranges::any_of(analysis.object.weak_definitions, is_builtin_function)) {
      unit_flags[unit] = target.is_clang
                             ? Words{"-fno-builtin"}
                             : Words{"-fno-builtin", "-fno-tree-loop-distribute-patterns"};
    }
    // These functions act on behalf of the object that their return address lies in.
    if (has_low_level(target) &&
        std::ranges::any_of(Choices{"dlopen", "dlmopen", "dlsym", "dlvsym"},
                            [&, &references = analysis.object.references](std::string_view name) {
                              return references.contains(name);
                            })) {
      unit_flags[unit].emplace_back("-fno-optimize-sibling-calls");
    }
    if (optimisation_of(*unit) != "-Ofast") {
      continue;
    }
    // A later level cancels the -ffast-math that -Ofast implies.
    for (const Words &option : options_in_force(*unit)) {
      if (option.front() == "-ffast-math" || restores_exact_math(option.front())) {
        append(unit_flags[unit], option);
      }
    }
  }
  return unit_flags;
}

Words get_lto_guards(const ShrinkTarget &target) {
  if (!target.has_unit([](const Step &unit) { return !is_assembly(unit) && !uses_lto(unit); })) {
    return {};
  }
  // Inlining across units can expose type punning that their boundary hid.
  return Words{"-fno-strict-aliasing"} + get_wipe_guard_flags() + get_common_guards(target);
}

} // namespace tare
