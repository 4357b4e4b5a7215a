#include "transform/shrink/build_flags.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/settings.h"
#include "build/validate/loader_fields.h"
#include "build/validate/pinning.h"
#include "toolchain/option_rules.h"
#include "transform/shrink/catalog.h"
#include "transform/shrink/linker_script.h"

#include <fmt/format.h>

namespace tare {

const std::array<GeneratedFileKind, 3> generated_file_kinds{
    {{".ld", "--script=", linker_script_header},
     {".keep", "@", "--undefined="},
     {".hide", "--version-script=", "/* Inline functions that the original did not export. */"}}};

namespace {

using Kind = TransformationKind;

Words remove_superseded_options(const Words &flags) { return concatenate(options_in_force(flags)); }

bool applies_to_unit(const ShrinkTarget &target, const Configuration &configuration,
                     const Transformation &transformation, const Step &unit) {
  const Transformation *level = configuration.find_transformation(Kind::Level);
  return find_exclusion_reason(target, transformation, unit).empty() &&
         (transformation.kind != Kind::Tuning || level == nullptr ||
          find_exclusion_reason(target, *level, unit).empty());
}

Words get_unit_flags(const ShrinkTarget &target, const Configuration &configuration,
                     const Step &unit) {
  Words flags;
  Words own_flags;
  for (const Transformation &transformation : configuration.transformations) {
    if (!applies_to_unit(target, configuration, transformation, unit)) {
      continue;
    }
    append(flags, transformation.trade
                      ? transformation.compile_flags
                      : remove_overriding_options(transformation.compile_flags, unit.flags));
    if (const auto entry = transformation.unit_flags.find(&unit);
        entry != transformation.unit_flags.end()) {
      append(own_flags, entry->second);
    }
  }
  return remove_superseded_options(flags) + own_flags;
}

/// The options of the first list that every list has.
Words find_common_options(const std::vector<Words> &flag_lists) {
  std::vector<Words> common = flag_lists.empty() ? flag_lists : options_in(flag_lists.front());
  for (const Words &flags : std::set(flag_lists.begin(), flag_lists.end())) {
    const std::vector<Words> options = options_in(flags);
    std::erase_if(common,
                  [&](const Words &option) { return std::ranges::count(options, option) == 0; });
  }
  return concatenate(std::move(common));
}

/// Moves the options that every unit gets from `unit_flags` to `compile_flags`.
void factor_common_flags(Variation &variation) {
  std::vector<Words> flag_lists;
  flag_lists.reserve(variation.unit_flags.size());
  for (const auto &[unit, flags] : variation.unit_flags) {
    flag_lists.push_back(flags);
  }
  variation.compile_flags = find_common_options(flag_lists);
  const std::vector<Words> common = options_in(variation.compile_flags);
  for (auto &[unit, flags] : variation.unit_flags) {
    std::vector<Words> options = options_in(flags);
    std::erase_if(options,
                  [&](const Words &option) { return std::ranges::count(common, option) != 0; });
    flags = concatenate(std::move(options));
  }
  std::erase_if(variation.unit_flags, [](const auto &entry) { return entry.second.empty(); });
}

/// With LTO the link generates the code, so it needs the added options and some recorded ones.
Words get_lto_flags(const ShrinkTarget &target, const Configuration &configuration,
                    const std::map<const Step *, Words> &unit_flags) {
  Words added_flags;
  for (const Transformation &transformation : configuration.transformations) {
    append(added_flags, transformation.compile_flags);
  }
  std::set<Words> recorded_flag_lists;
  std::vector<Words> repeated_flag_lists;
  for (const auto &[unit, flags] : unit_flags) {
    if (has_word(flags, "-flto") && !uses_lto(*unit)) {
      repeated_flag_lists.push_back(get_lto_link_options(unit->flags, target.is_clang));
    }
    if (has_word(flags, "-flto") || uses_lto(*unit)) {
      recorded_flag_lists.insert(unit->flags);
    }
  }
  if (recorded_flag_lists.empty()) {
    return {};
  }
  recorded_flag_lists.insert(target.get_link().flags);
  Words permitted_flags = added_flags;
  for (const Words &recorded_flags : recorded_flag_lists) {
    permitted_flags = remove_overriding_options(permitted_flags, recorded_flags);
  }
  Words trade_flags;
  for (const Transformation &transformation : configuration.transformations) {
    append(trade_flags, transformation.trade ? transformation.compile_flags : Words());
  }
  Words flags;
  for (const Words &option : options_in(remove_superseded_options(permitted_flags + trade_flags))) {
    if (option.front() == "-mllvm") {
      flags.push_back("-Wl,-mllvm," + option.back());
    } else if (target.is_clang ? starts_with_any(option.front(), {"-O", "-flto"})
                               : !option.front().starts_with("-Wp,")) {
      append(flags, option);
    }
  }
  // Some options, such as -specs, must not be given twice.
  const std::vector<Words> link_options = options_in(target.get_link().flags);
  for (const Words &option : options_in(remove_overriding_options(
           find_common_options(repeated_flag_lists), target.get_link().flags + trade_flags))) {
    append(flags, std::ranges::count(link_options, option) == 0 ? option : Words());
  }
  return flags;
}

LinkerScriptOptions get_linker_script_options(const ShrinkTarget &target,
                                              const Configuration &configuration) {
  const Image &image = target.get_image();
  const bool shares_segment =
      configuration.has_trade(Trade::SharedSegment) ||
      target.has_entry(ManifestField::ExcessPermission, executable_constants_key);
  const bool keeps_unwind_tables = !configuration.has_trade(Trade::Unwind);
  LinkerScriptOptions options;
  options.uses_lld =
      configuration.has_flag("-fuse-ld=lld") ||
      last_with_prefix(target.get_link().flags, {"-fuse-ld=", "--ld-path="}).find("lld") !=
          std::string::npos ||
      fs::path(target.get_link().tool).filename().string().starts_with("ld.lld");
  options.is_position_independent =
      image.position_independent && !configuration.has_flag("-no-pie");
  options.keeps_address_order = std::ranges::any_of(
      Choices{"_end", "end", "_edata", "__bss_start"}, [&](std::string_view name) {
        return !target.has_entry(ManifestField::Definition, std::string(name)) &&
               target.has_unit([&](const Step &unit) {
                 return target.validator->get_analyses().at(&unit).object.references.contains(name);
               });
      });
  options.keeps_input_order = !target.validator->get_script().section_globs.empty();
  for (const Transformation &transformation : configuration.transformations) {
    if (transformation.sections_after_code) {
      options.sections_after_code = transformation.sections_after_code;
    }
  }
  options.has_entry_option = linker_option(target.get_link(), {"e", "entry"});
  options.allows_shared_segment = shares_segment;
  options.allows_data_in_code_pages =
      shares_segment || target.has_entry(ManifestField::ExcessPermission, data_in_code_pages_key);
  options.has_relro =
      image.linkage.read_only_after_relocation && !configuration.has_flag("-Wl,-z,norelro");
  options.binds_now = image.linkage.binds_now || configuration.has_flag("-Wl,-z,now");
  // A static program's start-up code registers the tables itself, so they must exist.
  options.keeps_eh_frame =
      keeps_unwind_tables || target.get_file().has_symbol("__register_frame_info");
  options.keeps_eh_frame_hdr = keeps_unwind_tables && image.section_named(".eh_frame_hdr");
  options.keeps_comment_section = !target.get_manifest().get_keys(ManifestField::Comment).empty();
  options.merges_plt_into_text = configuration.has_flag("-Wl,--no-ld-generated-unwind-info");
  options.discards_startup_code = configuration.has_flag(no_startup_code_flag);
  return options;
}

/// Each name is written as a glob, since lld rejects a plain name that is no longer defined.
std::string generate_version_script(const Words &hidden_exports) {
  std::string text = fmt::format("{}\n{{ local:\n", generated_file_kinds[2].header);
  for (const std::string &name : hidden_exports) {
    text += fmt::format("  [{}]{};\n", name.front(), name.substr(1));
  }
  return text + "};\n";
}

Words get_generated_file_flags(const ShrinkTarget &target, const Configuration &configuration,
                               FileWriter write_file) {
  Words flags;
  const auto add_file = [&](const GeneratedFileKind &kind, const std::string &text) {
    const std::string argument = kind.option + write_file(kind, text);
    append(flags, argument.find(',') == std::string::npos ? Words{"-Wl," + argument}
                                                          : Words{"-Xlinker", argument});
  };
  const auto &[linker_script, keep_list, version_script] = generated_file_kinds;
  if (std::ranges::any_of(configuration.transformations, &Transformation::uses_linker_script)) {
    const LinkerScriptOptions options = get_linker_script_options(target, configuration);
    append(flags, get_linker_script_flags(options));
    add_file(linker_script, generate_linker_script(target.get_image(), options));
  }
  if (!configuration.undefined_symbols.empty()) {
    add_file(keep_list, fmt::format("--undefined={}\n",
                                    fmt::join(configuration.undefined_symbols, "\n--undefined=")));
  }
  if (!configuration.hidden_exports.empty()) {
    add_file(version_script, generate_version_script(configuration.hidden_exports));
  }
  return flags;
}

} // namespace

std::string find_exclusion_reason(const ShrinkTarget &target, const Transformation &transformation,
                                  const Step &unit) {
  const UnitConstraints &constraints = target.constraints.at(&unit);
  const auto exemption = transformation.exempt_units.find(&unit);
  const bool is_lto = transformation.kind == Kind::Lto;
  const bool is_size_level = transformation.kind == Kind::Level && transformation.name != "-O2";
  for (const std::string &reason :
       {constraints.keeps_flags, is_lto ? constraints.keeps_boundary : "",
        is_lto ? constraints.excludes_lto : "",
        is_size_level ? constraints.excludes_size_level : "",
        exemption == transformation.exempt_units.end() ? "" : exemption->second.reason}) {
    if (!reason.empty()) {
      return reason;
    }
  }
  return "";
}

std::vector<const Step *> get_affected_units(const ShrinkTarget &target,
                                             const Transformation &transformation) {
  std::vector<const Step *> units = target.baseline.units;
  std::erase_if(units, [&](const Step *unit) {
    return is_assembly(*unit) || !find_exclusion_reason(target, transformation, *unit).empty();
  });
  return units;
}

std::string find_overriding_link_flag(const ShrinkTarget &target,
                                      const Transformation &transformation) {
  Words explicit_flags = target.get_link().flags;
  if (target.is_direct_link) {
    for (std::string &flag : explicit_flags) {
      flag.insert(0, "-Wl,");
    }
  }
  for (const Words &option : options_in(transformation.link_flags)) {
    if (!transformation.trade && remove_overriding_options(option, explicit_flags).empty()) {
      return shell_line(option);
    }
  }
  return "";
}

Variation get_build_flags(const ShrinkTarget &target, const Configuration &configuration,
                          FileWriter write_file) {
  Variation variation;
  for (const Step *unit : target.baseline.units) {
    if (!is_assembly(*unit)) {
      variation.unit_flags[unit] = get_unit_flags(target, configuration, *unit);
    }
  }
  variation.link_flags = get_lto_flags(target, configuration, variation.unit_flags);
  factor_common_flags(variation);
  Words link_flags;
  for (const Transformation &transformation : configuration.transformations) {
    append(link_flags, transformation.link_flags);
  }
  append(variation.link_flags,
         remove_superseded_options(configuration.extra_link_flags + link_flags));
  for (const std::string &library : configuration.pinned_libraries) {
    append(variation.link_flags, get_library_pin_flags(target.get_link(), library));
  }
  append(variation.link_flags, get_generated_file_flags(target, configuration, write_file));
  return variation;
}

} // namespace tare
