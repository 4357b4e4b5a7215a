#include "transform/shrink/catalog.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/validate/allowed_changes.h"
#include "build/validate/symbol_fields.h"
#include "graph/roots.h"
#include "transform/shrink/linker_script.h"
#include "transform/shrink/optimizer_guards.h"
#include "transform/shrink/switches.h"

#include <fmt/core.h>

namespace tare {
namespace {

using Kind = TransformationKind;

std::string get_explicit_linker(const ShrinkTarget &target) {
  return last_with_prefix(target.get_link().flags, {"-fuse-ld=", "--ld-path="});
}

AllowedChanges allow_recompilation(const ShrinkTarget &target) {
  AllowedChanges changes = allow_code_generation(target.get_file());
  // A second version script cannot hide the inline functions that now have a copy.
  if (target.has_version_script) {
    changes.push_back({ManifestField::Export, [](const ManifestDifference &difference) {
                         return difference.is_addition() && difference.key.starts_with("_Z") &&
                                !has_word(*difference.after, "STB_GNU_UNIQUE");
                       }});
  }
  return changes;
}

Transformation make_level(const ShrinkTarget &target, const std::string &level) {
  return {.name = level,
          .kind = Kind::Level,
          .compile_flags = Words{level} + get_level_guards(target),
          .allowed_changes = allow_recompilation(target),
          .unit_flags = get_level_unit_guards(target)};
}

/// A flag without `no-` withdraws its negation, since stating it could override what another option
/// implies, as -fjump-tables would with -mindirect-branch.
Transformation make_tuning(const ShrinkTarget &target, std::string_view flags) {
  Transformation tuning{.kind = Kind::Tuning,
                        .compile_flags = split_words(flags),
                        .allowed_changes = allow_recompilation(target)};
  const std::string negation = "-fno-" + tuning.compile_flags.front().substr(2);
  if (has_word(split_words(get_optimizer_switches(target.is_clang).front()), negation)) {
    tuning.name = flags;
    tuning.required_flag = tuning.removed_flag = negation;
    tuning.compile_flags.erase(tuning.compile_flags.begin());
  }
  return tuning;
}

Transformation make_lto(const ShrinkTarget &target) {
  Transformation lto{.name = std::string(lto_name),
                     .kind = Kind::Lto,
                     .compile_flags = Words{"-flto"} + get_lto_guards(target),
                     .allowed_changes = allow_recompilation(target),
                     .conflicting_flag = target.is_clang ? "" : "-fuse-ld=lld"};
  // GCC gives the prevailing copy of an inline function global binding. The loader treats weak and
  // global definitions alike.
  lto.allowed_changes.push_back({ManifestField::Export, [](const ManifestDifference &difference) {
                                   return difference.key.starts_with("_Z") &&
                                          difference.get_removed_elements() == Words{"STB_WEAK"} &&
                                          difference.get_added_elements() == Words{"STB_GLOBAL"};
                                 }});
  // A script may mean something else to another linker.
  if (target.is_clang && get_explicit_linker(target).empty() && !target.has_own_script) {
    lto.link_flags = {"-fuse-ld=lld"};
    append(lto.allowed_changes, allow_other_linker(target.get_manifest()));
  } else if (!target.is_clang &&
             last_with_prefix(target.get_link().flags, {"-flto-partition"}).empty()) {
    lto.link_flags = {"-flto-partition=one"};
  }
  return lto;
}

Transformation make_gc_sections(const ShrinkTarget &target, std::string name, Words compile_flags) {
  return {.name = std::move(name),
          .kind = Kind::GcSections,
          .compile_flags = std::move(compile_flags),
          .link_flags = {"-Wl,--gc-sections"},
          .allowed_changes = allow_dead_code_removal(target.get_file())};
}

Transformation make_other_linker(const ShrinkTarget &target, std::string_view flags) {
  return {.link_flags = split_words(flags),
          .allowed_changes = allow_other_linker(target.get_manifest())};
}

/// The compiler's start-up files serve profiling, transactional memory, unloading a library, and
/// registering unwind tables. A dynamic program that has none of these only pays for them.
bool has_unused_startup_code(const ShrinkTarget &target) {
  const LinkedFile &file = target.get_file();
  // They also run the exit handlers that a library's constructor made the program register.
  const bool may_register_early =
      file.imports.contains("__cxa_atexit") &&
      !std::ranges::all_of(file.image.linkage.needed, [](std::string_view library) {
        return starts_with_any(library,
                               {"libc.so", "libm.so", "libstdc++.", "libc++", "libgcc_s.", "ld-"});
      });
  return can_use_linker_script(target) && !may_register_early && !target.is_library() &&
         file.imports.contains("__libc_start_main") &&
         !linker_option(target.get_link(), {"init", "fini"}) &&
         std::ranges::none_of(Choices{"__libc_csu_init", "__register_frame_info", "_mcleanup",
                                      "_ITM_beginTransaction"},
                              [&](std::string_view name) { return file.has_symbol(name); }) &&
         !file.image.section_named(".tm_clone_table");
}

bool is_crt_hook(std::string_view symbol) {
  return is_any(symbol, {"frame_dummy", "__do_global_dtors_aux"});
}

Transformation make_no_startup_code(const ShrinkTarget &target) {
  Transformation transformation{.name = "no start-up code that has nothing to do",
                                .link_flags = {std::string(no_startup_code_flag)},
                                .allowed_changes = allow_dead_code_removal(target.get_file()),
                                .required_flag = "-Wl,--script"};
  append(transformation.allowed_changes,
         AllowedChanges{allow_optional_constructors(
                            [](std::string_view symbol) {
                              return is_crt_hook(symbol) || is_dynamic_initializer(symbol);
                            },
                            /*may_be_added=*/false),
                        allow_removal_of(ManifestField::DynamicTag, {"DT_INIT", "DT_FINI"}),
                        {ManifestField::NamedSection, [](const ManifestDifference &difference) {
                           return is_any(difference.key, {".init", ".fini"}) &&
                                  difference.is_removal() &&
                                  std::ranges::all_of(*difference.before, [](const auto &element) {
                                    return element.ends_with("/crti.o") ||
                                           element.ends_with("/crtn.o");
                                  });
                         }}});
  return transformation;
}

/// The largest units, each at another level than the rest.
std::vector<Transformation> make_unit_levels(const ShrinkTarget &target) {
  std::vector<const Step *> units = target.baseline.units;
  std::erase_if(units, [&](const Step *unit) {
    return target.baseline.units.size() < 2 || !is_file(unit->source_path()) ||
           is_assembly(*unit) || !target.constraints.at(unit).keeps_flags.empty();
  });
  std::ranges::stable_sort(units, std::greater(),
                           [](const Step *unit) { return fs::file_size(unit->source_path()); });
  std::vector<Transformation> transformations;
  for (const Step *unit : first_of(units, 4)) {
    for (const char *level : {"-O2", "-O1"}) {
      transformations.push_back(
          {.name = fmt::format("{} for {}", level, short_path(unit->source_path())),
           .kind = Kind::Tuning,
           .required_flag = "-O",
           .unit_flags = {{unit, {level}}}});
    }
  }
  return transformations;
}

} // namespace

std::string find_lto_obstacle(const ShrinkTarget &target) {
  if (target.is_direct_link) {
    return "the link calls the linker without a compiler driver";
  }
  if (target.wraps_own_function) {
    return "it would bypass the link's --wrap";
  }
  if (!target.is_clang && get_explicit_linker(target).find("lld") != std::string::npos) {
    return "the link asks for lld, which cannot read GCC's intermediate code";
  }
  return "";
}

bool can_use_linker_script(const ShrinkTarget &target) {
  const std::string linker = get_explicit_linker(target);
  return !target.has_own_script && linker.find("gold") == std::string::npos &&
         linker.find("mold") == std::string::npos &&
         supports_linker_script(target.get_image(), target.get_link());
}

Transformation make_no_plt_transformation(const ShrinkTarget &target) {
  Transformation transformation{.name = "-fno-plt",
                                .kind = Kind::NoPlt,
                                .compile_flags = {"-fno-plt"},
                                .link_flags = {"-Wl,-z,now"},
                                .allowed_changes = allow_code_generation(target.get_file())};
  transformation.allowed_changes.push_back(
      allow_change_of(ManifestField::DynamicTag, {"BIND_NOW"}));
  return transformation;
}

std::vector<Transformation> get_main_transformations(const ShrinkTarget &target) {
  std::vector<Transformation> transformations{
      make_level(target, "-Os"),
      make_gc_sections(target, "--gc-sections", {"-ffunction-sections", "-fdata-sections"})};
  if (target.get_image().linkage.dynamic && target.find_lazy_binding_requirement().empty()) {
    transformations.push_back(make_no_plt_transformation(target));
  }
  if (can_use_linker_script(target)) {
    transformations.push_back({.name = "a linker script without padding",
                               .kind = Kind::Layout,
                               .allowed_changes = allow_section_layout(target.get_manifest()),
                               .uses_linker_script = true});
  }
  if (find_lto_obstacle(target).empty()) {
    // Only with LTO can the link ask for the inline functions that another level would not export.
    const LinkManifest &manifest = target.get_manifest();
    const bool exports_inline_code =
        !target.is_clang && exports_everything(target.get_image()) &&
        std::ranges::any_of(manifest.get_keys(ManifestField::Export), [&](const std::string &key) {
          return has_vague_linkage(key, *manifest.find_value(ManifestField::Export, key));
        });
    transformations.insert(exports_inline_code ? transformations.begin() : transformations.end(),
                           make_lto(target));
  }
  return transformations;
}

std::vector<Transformation> get_likely_transformations(const ShrinkTarget &target) {
  std::vector<Transformation> transformations{
      make_tuning(target, get_optimizer_switches(target.is_clang).front()),
      make_level(target, "-Oz")};
  transformations.front().name = "a set of optimiser switches";
  if (has_unused_startup_code(target)) {
    transformations.push_back(make_no_startup_code(target));
  }
  if (target.get_image().linkage.dynamic && target.is_x86() && !target.is_clang) {
    transformations.push_back({.name = "no section or unwind entry for the unused PLT",
                               .link_flags = {"-Wl,--no-ld-generated-unwind-info"},
                               .required_flag = "-fno-plt"});
  }
  if (target.get_image().linkage.dynamic && !target.is_clang) {
    // GNU ld takes DT_RELACOUNT, the tags for packed relocations and DT_NULL from the spare
    // entries.
    transformations.push_back({.kind = Kind::DynamicTags,
                               .link_flags = {"-Wl,--spare-dynamic-tags=1"},
                               .conflicting_flag = "-Wl,-z,pack-relative-relocs"});
    transformations.push_back({.link_flags = {"-Wl,--spare-dynamic-tags=3"},
                               .required_flag = "-Wl,-z,pack-relative-relocs"});
  }
  return transformations;
}

std::vector<Transformation> get_tuning_transformations(const ShrinkTarget &target) {
  // In one section, the assembler can use short jumps between functions.
  std::vector<Transformation> transformations{
      make_gc_sections(target, "one section for all code", {})};
  if (target.is_clang && !target.wraps_own_function) {
    transformations.push_back(
        make_other_linker(target, target.has_own_script ? "-Wl,--icf=safe -Wl,-O2"
                                                        : "-fuse-ld=lld -Wl,--icf=safe -Wl,-O2"));
    append(transformations.back().allowed_changes, allow_dead_code_removal(target.get_file()));
    transformations.push_back({.link_flags = {"-Wl,--lto-O1"}, .required_flag = "-flto"});
  } else if (!target.is_clang && target.is_x86() && target.baseline.prebuilt.empty()) {
    // Code from an old GCC may count on the larger alignment.
    transformations.push_back(make_tuning(target, "-malign-data=abi"));
  }
  const std::vector<std::string_view> switches = get_optimizer_switches(target.is_clang);
  for (const std::string_view flags : std::span(switches).subspan(1)) {
    transformations.push_back(make_tuning(target, flags));
  }
  if (!target.has_own_script && !target.is_direct_link && !target.wraps_own_function &&
      get_explicit_linker(target).empty()) {
    for (const std::string_view flags :
         {"-fuse-ld=lld", "-fuse-ld=mold", "-fuse-ld=gold -Wl,--rosegment"}) {
      transformations.push_back(make_other_linker(target, flags));
      transformations.back().kind = Kind::Layout;
      transformations.back().conflicting_flag =
          target.is_clang || flags == "-fuse-ld=lld" ? "-flto" : "";
    }
  }
  if (target.get_file().is_firmware) {
    transformations.push_back(
        {.name = "no page alignment in the file", .link_flags = {"-Wl,--nmagic"}});
  }
  // Where size levels fail a test or the benchmark, the usual one may still beat the build's own.
  transformations.push_back(make_level(target, "-O2"));
  transformations.back().conflicting_flag = "-O";
  append(transformations, make_unit_levels(target));
  return transformations;
}

} // namespace tare
