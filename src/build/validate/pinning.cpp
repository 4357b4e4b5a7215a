#include "build/validate/pinning.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/validate/placement_fields.h"

namespace tare {
namespace {

/// A symbol whose definition makes the linker extract `member`. Empty if there is none.
std::string find_anchor_symbol(const InputObject &member, const LinkManifest &original) {
  std::string anchor;
  for (const ObjectSummary &summary : member.summaries) {
    for (const NameSet *definitions : {&summary.weak_definitions, &summary.strong_definitions}) {
      for (const std::string &name : *definitions) {
        const Words *definer = original.find_value(ManifestField::Definition, name);
        // A symbol that the original imports or defines elsewhere would not extract it.
        if (definer == nullptr || *definer == Words{member.name}) {
          anchor = name;
        }
      }
    }
  }
  return anchor;
}

/// The symbols that a violation shows to be missing from the output.
Words get_missing_symbols(const ManifestDifference &violation) {
  if (violation.field == ManifestField::UsedSymbol && !violation.get_removed_elements().empty()) {
    return {violation.key};
  }
  Words symbols;
  if (violation.field == ManifestField::NamedSection ||
      violation.field == ManifestField::EntryPoint) {
    std::ranges::transform(violation.get_removed_elements(), std::back_inserter(symbols),
                           get_element_symbol);
  }
  return symbols;
}

bool is_caused_by_missing_member(const ManifestDifference &violation) {
  return violation.field == ManifestField::Definition || violation.field == ManifestField::Input ||
         ((violation.field == ManifestField::Export ||
           violation.field == ManifestField::NamedSection ||
           violation.field == ManifestField::UsedSymbol ||
           violation.field == ManifestField::Section ||
           violation.field == ManifestField::Comment) &&
          !violation.get_removed_elements().empty());
}

void pin_members(LinkValidator &validator, const Validation &validation, Pins &pins) {
  const LinkManifest &original = validator.get_original_manifest();
  for (const std::string &name : original.get_keys(ManifestField::Input)) {
    if (validation.manifest.find_value(ManifestField::Input, name) != nullptr) {
      continue;
    }
    const InputObject &input = *validator.find_input(name);
    const bool is_violation =
        std::ranges::any_of(validation.violations, [&](const auto &violation) {
          return violation.key == name || violation.before == Words{name};
        });
    if (input.is_member && (input.is_project || is_violation)) {
      if (std::string anchor = find_anchor_symbol(input, original); !anchor.empty()) {
        pins.undefined_symbols.push_back(std::move(anchor));
      }
    } else if (is_violation && !input.is_project) {
      pins.startup_files.push_back(name);
    }
  }
}

} // namespace

Pins find_pins(LinkValidator &validator, const Validation &validation) {
  Pins pins;
  if (std::ranges::any_of(validation.violations, is_caused_by_missing_member)) {
    pin_members(validator, validation, pins);
  }
  for (const ManifestDifference &violation : validation.violations) {
    for (const std::string &symbol : get_missing_symbols(violation)) {
      if (validator.get_original_manifest().find_value(ManifestField::Definition, symbol) !=
          nullptr) {
        pins.undefined_symbols.push_back(symbol);
      }
    }
    if (violation.field == ManifestField::NeededLibraries &&
        violation.get_added_elements().empty()) {
      // The libraries after the last one that is missing or displaced follow by themselves.
      pins.libraries = *violation.before;
      for (Words linked = violation.after.value_or(Words());
           !linked.empty() && linked.back() == pins.libraries.back(); linked.pop_back()) {
        pins.libraries.pop_back();
      }
    }
  }
  sort_unique(pins.undefined_symbols);
  return pins;
}

Words get_library_pin_flags(const Step &link, const std::string &library) {
  // A library without DT_SONAME is listed by the path that the command gave.
  if (library.find('/') != std::string::npos) {
    return {flag_to_load(library)};
  }
  for (const StepInput &input : link.inputs) {
    const fs::path sibling = fs::path(input.path).replace_filename(library);
    if (is_same_file(input.path, sibling)) {
      return {"-L" + sibling.parent_path().lexically_relative(link.directory).string(),
              flag_to_load("-l:" + library)};
    }
  }
  return {flag_to_load("-l:" + library)};
}

} // namespace tare
