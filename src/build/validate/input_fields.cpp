#include "build/validate/input_fields.h"

#include "build/validate/unit_constraints.h"

namespace tare {
namespace {

struct SymbolResolution {
  const InputObject *definer = nullptr;
  bool is_strong = false;
  bool is_referenced_weakly = false;
};

/// The first strong definition prevails, and otherwise the first weak one.
std::map<std::string_view, SymbolResolution> resolve_symbols(const InputObjects &inputs,
                                                             const NameSet &symbols) {
  std::map<std::string_view, SymbolResolution> resolutions;
  const auto for_each_symbol = [&](const NameSet &names, auto visit) {
    for (const std::string &name : names) {
      if (symbols.contains(name)) {
        visit(resolutions[name]);
      }
    }
  };
  for (const InputObject *input : inputs) {
    for (const ObjectSummary &summary : input->summaries) {
      for_each_symbol(summary.strong_definitions, [&](SymbolResolution &resolution) {
        resolution.definer = resolution.is_strong ? resolution.definer : input;
        resolution.is_strong = true;
      });
      for_each_symbol(summary.weak_definitions, [&](SymbolResolution &resolution) {
        resolution.definer = resolution.definer == nullptr ? input : resolution.definer;
      });
      for_each_symbol(summary.weak_references,
                      [](SymbolResolution &resolution) { resolution.is_referenced_weakly = true; });
    }
  }
  return resolutions;
}

Words describe_input(const InputObject &input) {
  const bool defines_builtin =
      input.is_project && std::ranges::any_of(input.summaries, [](const ObjectSummary &summary) {
        return std::ranges::any_of(summary.strong_definitions, is_builtin_function) ||
               std::ranges::any_of(summary.weak_definitions, is_builtin_function);
      });
  Words value;
  for (const auto &[condition, marker] :
       {std::pair(input.is_member, member_marker), std::pair(defines_builtin, builtin_marker),
        std::pair(std::ranges::any_of(input.summaries, &ObjectSummary::has_constructors),
                  constructors_marker)}) {
    if (condition) {
      value.emplace_back(marker);
    }
  }
  return value;
}

} // namespace

NameSet find_project_symbols(const InputObjects &inputs) {
  NameSet symbols;
  for (const InputObject *input : inputs) {
    if (!input->is_project) {
      continue;
    }
    for (const ObjectSummary &summary : input->summaries) {
      symbols.insert(summary.strong_definitions.begin(), summary.strong_definitions.end());
      symbols.insert(summary.weak_references.begin(), summary.weak_references.end());
      std::ranges::copy_if(summary.weak_definitions, std::inserter(symbols, symbols.end()),
                           [](const std::string &name) {
                             return !starts_with_any(name, {"_Z", "DW.ref.", "__x86", "__clang_"});
                           });
    }
  }
  return symbols;
}

void add_input_fields(const InputObjects &inputs, const NameSet &project_symbols,
                      const LinkedFile &file, LinkManifest &manifest) {
  for (const InputObject *input : inputs) {
    manifest.add_entry(ManifestField::Input, input->name, describe_input(*input));
  }
  std::set<std::string_view> weak_symbols;
  for (const Symbol &symbol : file.image.symbols) {
    if (symbol.binding == Binding::Weak && symbol.place) {
      weak_symbols.insert(symbol.name);
    }
  }
  std::map<std::string_view, SymbolResolution> resolutions =
      resolve_symbols(inputs, project_symbols);
  for (const std::string &name : project_symbols) {
    const SymbolResolution &resolution = resolutions[name];
    // The linked file overrules the resolution, since LTO can drop a definition that prevailed.
    if (file.imports.contains(name) ||
        (resolution.definer == nullptr && resolution.is_referenced_weakly)) {
      manifest.add_entry(ManifestField::Definition, name, {"no linked object"});
    } else if (resolution.is_strong && weak_symbols.contains(name)) {
      manifest.add_entry(ManifestField::Definition, name, {"a weak default"});
    } else if (resolution.definer != nullptr) {
      manifest.add_entry(ManifestField::Definition, name, {resolution.definer->name});
    }
  }
}

} // namespace tare
