#include "transform/shrink/repairs.h"

#include "base/sorted.h"
#include "build/validate/loader_fields.h"
#include "build/validate/pinning.h"
#include "build/validate/placement_fields.h"
#include "build/validate/symbol_fields.h"

#include <re2/re2.h>

namespace tare {
namespace {

using Kind = TransformationKind;

/// Appends `flags` unless `list` has the last of them. Returns whether it did.
bool add_flags(Words &list, const Words &flags) {
  if (flags.empty() || has_word(list, flags.back())) {
    return false;
  }
  append(list, flags);
  return true;
}

bool add_names(Words &names, const Words &more) {
  const std::size_t initial_count = names.size();
  append(names, more);
  sort_unique(names);
  return names.size() > initial_count;
}

/// Other options bring other warnings, which -Werror turns into a failed build.
bool demote_warning(const Attempt &attempt, Configuration &configuration) {
  std::string warning;
  if (!RE2::PartialMatch(attempt.built.outcome.output, R"(\[-Werror(?:=|,-W)([\w+-]+)=?\d*\])",
                         &warning)) {
    return false;
  }
  const Words flags{"-Wno-error=" + warning};
  if (attempt.built.failed_unit == nullptr) {
    return add_flags(configuration.extra_link_flags, flags);
  }
  Transformation *level = configuration.find_transformation(Kind::Level);
  return add_flags((level != nullptr ? *level : configuration.transformations.back()).compile_flags,
                   flags);
}

class Repairer {
public:
  Repairer(const ShrinkTarget &target, const Attempt &attempt, Configuration &configuration)
      : target_(target), attempt_(attempt), configuration_(configuration),
        level_(configuration.find_transformation(Kind::Level)),
        lto_(configuration.find_transformation(Kind::Lto)) {}

  bool repair() {
    // A missing input explains many other differences, so nothing else is tried with it.
    if (pin_inputs()) {
      return true;
    }
    const ManifestDifferences &violations = attempt_.validation.violations;
    Words added_exports;
    Words removed_exports;
    bool is_changed = false;
    bool has_constructor_violation = false;
    for (const ManifestDifference &violation : violations) {
      if (violation.field == ManifestField::Export && !violation.is_modification()) {
        (violation.is_addition() ? added_exports : removed_exports)
            .push_back(get_symbol_name(violation.key));
      }
      has_constructor_violation =
          has_constructor_violation || violation.field == ManifestField::Constructors;
      is_changed = keep_source_order(violation) || is_changed;
      is_changed = avoid_orphan_section(violation) || is_changed;
      is_changed = keep_linker_behavior(violation) || is_changed;
    }
    is_changed = (has_constructor_violation && keep_constructor_order()) || is_changed;
    is_changed = (!removed_exports.empty() && keep_exports(removed_exports)) || is_changed;
    return (!target_.has_version_script &&
            add_names(configuration_.hidden_exports, added_exports)) ||
           is_changed;
  }

private:
  bool pin_inputs() {
    const Pins pins = find_pins(*target_.validator, attempt_.validation);
    bool is_changed = add_names(configuration_.undefined_symbols, pins.undefined_symbols);
    for (const std::string &path : pins.startup_files) {
      is_changed = add_flags(configuration_.extra_link_flags,
                             {"-l:" + fs::path(path).filename().string()}) ||
                   is_changed;
    }
    if (pins.libraries.size() > configuration_.pinned_libraries.size()) {
      configuration_.pinned_libraries = pins.libraries;
      is_changed = true;
    }
    return is_changed;
  }

  /// GCC's LTO merges the constructors of all units into one, in reverse order.
  bool keep_constructor_order() {
    return lto_ != nullptr && !target_.is_clang &&
           (add_flags(lto_->link_flags, {"-fdisable-ipa-cdtor"}) ||
            add_flags(lto_->link_flags, {"-fno-toplevel-reorder"}));
  }

  /// Without optimization, GCC emits variables in source order, unused ones too.
  bool keep_source_order(const ManifestDifference &violation) {
    if (violation.field != ManifestField::NamedSection || level_ == nullptr || target_.is_clang ||
        target_.project_level != "-O0" || !violation.before) {
      return false;
    }
    bool is_changed = false;
    for (const std::string &element : *violation.before) {
      for (const Step *unit : target_.validator->find_defining_units(get_element_symbol(element))) {
        is_changed = add_flags(level_->unit_flags[unit], {"-fno-toplevel-reorder"}) || is_changed;
      }
    }
    return is_changed;
  }

  /// A script that was written for one level may not place the sections of another.
  bool avoid_orphan_section(const ManifestDifference &violation) {
    if (violation.field != ManifestField::Section || !violation.is_addition() ||
        level_ == nullptr || target_.is_clang) {
      return false;
    }
    if (is_any(violation.key, {".text.startup", ".text.exit", ".text.unlikely", ".text.hot"})) {
      return add_flags(level_->compile_flags, {"-fno-reorder-functions"});
    }
    return starts_with_any(violation.key, {".rodata.str", ".rodata.cst"}) &&
           add_flags(level_->compile_flags, {"-fno-merge-constants"});
  }

  /// lld's defaults differ from GNU ld's.
  bool keep_linker_behavior(const ManifestDifference &violation) {
    const bool has_script =
        std::ranges::any_of(configuration_.transformations, &Transformation::uses_linker_script);
    if (!configuration_.has_flag("-fuse-ld=")) {
      return false;
    }
    Words flags;
    if (violation.key == data_in_code_pages_key && !has_script) {
      flags = {"-Wl,-z,separate-code"};
    } else if (violation.field == ManifestField::NamedSection &&
               configuration_.has_flag("-fuse-ld=lld") &&
               !violation.get_removed_elements().empty()) {
      flags = {"-Wl,-z,nostart-stop-gc"};
    } else if (violation.key == "DT_HASH" || violation.key == "DT_GNU_HASH") {
      const bool has_sysv = target_.has_entry(ManifestField::DynamicTag, "DT_HASH");
      const bool has_gnu = target_.has_entry(ManifestField::DynamicTag, "DT_GNU_HASH");
      flags = {std::string("-Wl,--hash-style=") + (!has_sysv ? "gnu" : has_gnu ? "both" : "sysv")};
    }
    return add_flags(configuration_.extra_link_flags, flags);
  }

  bool keep_exports(Words symbols) {
    if (lto_ == nullptr) {
      return false;
    }
    // Each build would lose other inline functions, so all are asked for at once.
    const LinkManifest &manifest = target_.get_manifest();
    for (const std::string &key : manifest.get_keys(ManifestField::Export)) {
      const Words &value = *manifest.find_value(ManifestField::Export, key);
      if (has_vague_linkage(key, value) &&
          !(is_vague_function(key, value) && configuration_.has_trade(Trade::Exports))) {
        symbols.push_back(get_symbol_name(key));
      }
    }
    // Any that are still lost were inlined at every call, before the link could ask for them.
    return add_names(configuration_.undefined_symbols, symbols) ||
           add_flags(lto_->compile_flags, target_.is_clang
                                              ? Words{"-Xclang", "-disable-llvm-passes"}
                                              : Words{"-fno-early-inlining"});
  }

  const ShrinkTarget &target_;
  const Attempt &attempt_;
  Configuration &configuration_;
  Transformation *level_;
  Transformation *lto_;
};

} // namespace

bool repair_configuration(const ShrinkTarget &target, const Attempt &attempt,
                          Configuration &configuration) {
  if (configuration.transformations.empty()) {
    return false;
  }
  return attempt.built ? Repairer(target, attempt, configuration).repair()
                       : demote_warning(attempt, configuration);
}

} // namespace tare
