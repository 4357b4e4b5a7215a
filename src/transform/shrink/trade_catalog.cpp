#include "transform/shrink/trade_catalog.h"

#include "base/names.h"
#include "base/sorted.h"
#include "build/validate/allowed_changes.h"
#include "build/validate/call_checks.h"
#include "build/validate/loader_fields.h"
#include "build/validate/symbol_fields.h"
#include "graph/roots.h"
#include "transform/shrink/catalog.h"

namespace tare {
namespace {

using Transformations = std::vector<Transformation>;

Transformations make_unwind_trade(const ShrinkTarget &target) {
  if (target.get_image().unwind.empty() || !target.find_unwind_requirement().empty()) {
    return {};
  }
  return {
      {.name = "no unwind tables",
       .compile_flags = {"-fno-asynchronous-unwind-tables", "-fno-unwind-tables"},
       .link_flags = {"-Wl,--no-eh-frame-hdr"},
       .allowed_changes = {allow_any_change(ManifestField::UnwindEntry),
                           allow_removal_of(ManifestField::ProgramHeader, {"PT_GNU_EH_FRAME"})}}};
}

Transformations make_shared_segment_trade(const ShrinkTarget &target) {
  if (target.has_entry(ManifestField::ExcessPermission, executable_constants_key) ||
      target.has_own_script) {
    return {};
  }
  return {
      {.name = "one segment for code and constants",
       .link_flags = {"-Wl,-z,noseparate-code"},
       .allowed_changes = {allow_change_of(ManifestField::ExcessPermission,
                                           {executable_constants_key, data_in_code_pages_key})}}};
}

Transformations make_newer_libc_trade(const ShrinkTarget &target) {
  const Image &image = target.get_image();
  if (!image.position_independent || image.section_named(".relr.dyn")) {
    return {};
  }
  return {{.name = "packed relocations",
           .kind = TransformationKind::DynamicTags,
           .link_flags = {"-Wl,-z,pack-relative-relocs"},
           .allowed_changes = {allow_change_of(ManifestField::DynamicTag, {"DT_RELR"}),
                               allow_change_of(ManifestField::RequiredVersion, {"GLIBC"})}}};
}

bool has_compiled_hardening(const ShrinkTarget &target) {
  return std::ranges::any_of(target.get_image().symbols,
                             [](const Symbol &symbol) {
                               return is_hardening_function(without_version(symbol.name));
                             }) ||
         !target.get_manifest().get_keys(ManifestField::GnuProperty).empty() ||
         target.has_unit([](const Step &unit) {
           return !last_with_prefix(unit.flags,
                                    {"-fcf-protection", "-mbranch-protection", "-fstack-clash"})
                       .empty();
         });
}

Transformations make_hardening_trade(const ShrinkTarget &target) {
  const Image &image = target.get_image();
  Transformations transformations;
  if (image.position_independent && !target.is_library() &&
      !has_word(target.get_link().flags, "-static-pie")) {
    const auto is_startup_file = [](const ManifestDifference &difference) {
      return starts_with_any(fs::path(difference.key).filename().string(),
                             {"crt1", "Scrt1", "crtbegin", "crtend"});
    };
    transformations.push_back(
        {.name = "no PIE",
         .compile_flags = {"-fno-pie"},
         .link_flags = {"-no-pie"},
         .allowed_changes = {
             {ManifestField::Input, is_startup_file},
             allow_change_of(ManifestField::ElfHeader, {"e_type"}),
             allow_change_of(ManifestField::ProgramHeader, {"PT_LOAD base address"}),
             allow_removal_of(ManifestField::DynamicTag, {"DT_FLAGS_1 bit 0x8000000"}),
             allow_change_of(ManifestField::Export, {"_dl_relocate_static_pie"})}});
  }
  if (has_compiled_hardening(target)) {
    transformations.push_back(
        {.name = "no stack protector, fortify or control-flow protection",
         .compile_flags =
             Words{"-fno-stack-protector", "-fno-stack-clash-protection", "-Wp,-U_FORTIFY_SOURCE"} +
             split_words(target.is_x86()             ? "-fcf-protection=none"
                         : image.cpu == Cpu::AArch64 ? "-mbranch-protection=none"
                                                     : ""),
         .allowed_changes = {allow_any_change(ManifestField::StackProtector),
                             allow_any_change(ManifestField::FortifyCheck),
                             allow_any_change(ManifestField::GnuProperty),
                             allow_removal_of(ManifestField::ProgramHeader, {"PT_GNU_PROPERTY"})}});
  }
  if (image.linkage.read_only_after_relocation) {
    transformations.push_back(
        {.name = "no RELRO",
         .link_flags = {"-Wl,-z,norelro"},
         .allowed_changes = {allow_removal_of(ManifestField::ProgramHeader, {"PT_GNU_RELRO"})}});
  }
  return transformations;
}

Transformations make_exports_trade(const ShrinkTarget &target) {
  if (!exports_everything(target.get_image())) {
    return {};
  }
  if (!target.is_library()) {
    return {{.name = "no exports",
             .link_flags = {"-Wl,--no-export-dynamic"},
             .allowed_changes = {allow_removal_of(ManifestField::Export, {""})}}};
  }
  const bool has_c = target.has_unit([](const Step &unit) { return unit.language == "c"; });
  return {{.name = "no interposition, and no exports of inline functions",
           .compile_flags = Words{"-fno-semantic-interposition"} +
                            (has_c ? Words() : Words{"-fvisibility-inlines-hidden"}),
           .link_flags = {"-Wl,-Bsymbolic-functions"},
           .allowed_changes = {allow_any_change(ManifestField::Interposition),
                               {ManifestField::Export, [](const ManifestDifference &difference) {
                                  return difference.is_removal() &&
                                         is_vague_function(difference.key, *difference.before);
                                }}}}};
}

Transformations make_eager_binding_trade(const ShrinkTarget &target) {
  if (!target.get_image().linkage.dynamic || target.find_lazy_binding_requirement().empty()) {
    return {};
  }
  Transformation transformation = make_no_plt_transformation(target);
  transformation.allowed_changes.push_back(allow_any_change(ManifestField::LazyImport));
  return {transformation};
}

Transformations make_trade(const ShrinkTarget &target, Trade trade) {
  switch (trade) {
  case Trade::Unwind:
    return make_unwind_trade(target);
  case Trade::SectionHeaders:
    return {{.name = "no section headers"}};
  case Trade::SharedSegment:
    return make_shared_segment_trade(target);
  case Trade::NewerLibc:
    return make_newer_libc_trade(target);
  case Trade::Hardening:
    return make_hardening_trade(target);
  case Trade::Exports:
    return make_exports_trade(target);
  case Trade::EagerBinding:
    return make_eager_binding_trade(target);
  }
  return {};
}

} // namespace

Transformations get_trade_transformations(const ShrinkTarget &target, Trade trade) {
  Transformations transformations = make_trade(target, trade);
  for (Transformation &transformation : transformations) {
    transformation.trade = trade;
    append(transformation.allowed_changes, allow_code_generation(target.get_file()));
  }
  return transformations;
}

} // namespace tare
