#include "build/validate/symbol_fields.h"

#include "base/names.h"
#include "base/sorted.h"
#include "elf/requirements.h"
#include "elf/symbols.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

std::string get_binding_name(Binding binding) {
  constexpr std::array names{"STB_GLOBAL", "STB_GNU_UNIQUE", "STB_WEAK", "STB_LOCAL"};
  return names.at(static_cast<std::size_t>(binding));
}

Words describe_export(const Symbol &symbol) {
  Words value{get_binding_name(symbol.binding)};
  if (symbol.type == SymbolType::Function) {
    value.emplace_back("function");
  } else if (symbol.type == SymbolType::Object) {
    // A copy relocation makes the size part of the ABI.
    value.push_back(fmt::format("object of {} bytes", symbol.size));
  }
  if (symbol.visibility == Visibility::Protected) {
    value.emplace_back("STV_PROTECTED");
  }
  return value;
}

/// The loader refuses a library that lacks a required version, and the toolchain's libraries never
/// add a symbol to a released version. Any other import can be absent from an older library.
bool can_be_missing(const Symbol &symbol, const std::string &version) {
  return symbol.binding != Binding::Weak &&
         !is_any(split_symbol_version(version).first,
                 {"GLIBC", "GLIBCXX", "CXXABI", "CXXABI_ARM", "GCC"});
}

/// The symbols that the loader must resolve before the program starts.
NameSet find_eagerly_bound_symbols(const Image &image) {
  NameSet names;
  for (const RelocationTable &table : image.relocation_tables) {
    if (table.target ||
        (!image.linkage.binds_now && image.sections[table.section].name.ends_with(".plt"))) {
      continue;
    }
    for (const Relocation &relocation : table.relocations) {
      if (relocation.symbol) {
        names.emplace(image.symbols[relocation.symbol].name);
      }
    }
  }
  return names;
}

void add_required_version(const std::string &version, LinkManifest &manifest) {
  const auto [family, number] = split_symbol_version(version);
  Words &newest = manifest.get_value(ManifestField::RequiredVersion, family);
  if (newest.empty() || split_symbol_version(newest.front()).second < number) {
    newest = {version};
  }
}

Words describe_import(const Symbol &symbol, const std::string &version,
                      const SymbolPredicate &is_resolved) {
  const bool is_weak = symbol.undefined && symbol.binding == Binding::Weak;
  Words value{is_weak ? "weak" : "strong", version};
  if (version.empty()) {
    value.back() =
        is_weak || is_resolved(std::string(symbol.name)) ? "no version" : unresolved_marker;
  }
  return value;
}

void add_dynamic_symbols(const LinkedFile &file, const SymbolPredicate &is_resolved,
                         LinkManifest &manifest) {
  const Image &image = file.image;
  const Words versions = elf::dynamic_symbol_versions(image);
  const NameSet eagerly_bound = find_eagerly_bound_symbols(image);
  std::size_t index = 0;
  for (const SymbolId id : elf::symbols_in(image, image.section_named(".dynsym"))) {
    const Symbol &symbol = image.symbols[id];
    const std::string name(symbol.name);
    const std::string version = index < versions.size() ? versions[index] : "";
    ++index;
    if (file.imports.contains(name)) {
      manifest.add_entry(ManifestField::Import, name,
                         describe_import(symbol, version, is_resolved));
      if (!version.empty()) {
        add_required_version(version, manifest);
      }
      if (can_be_missing(symbol, version)) {
        manifest.add_entry(ManifestField::LazyImport, name,
                           {eagerly_bound.contains(name) ? "eager" : "lazy"});
      }
    } else if (symbol.exported() && name != version) {
      manifest.add_entry(ManifestField::Export,
                         version.empty() ? name : fmt::format("{}@{}", name, version),
                         describe_export(symbol));
    }
  }
}

void add_unwind_entries(const Image &image, LinkManifest &manifest) {
  for (const Symbol &symbol : image.symbols) {
    if (symbol.type != SymbolType::Function || !symbol.place || symbol.size == 0) {
      continue;
    }
    const UnwindEntry *entry =
        last_at_or_before(image.unwind, symbol.place, &UnwindEntry::function);
    const bool is_covered =
        entry != nullptr &&
        image.address_of(symbol.place) - image.address_of(entry->function) < entry->function_size;
    // Of several static functions with one name, one without an entry decides.
    Words &value =
        manifest.get_value(ManifestField::UnwindEntry, std::string(stable_name(symbol.name)));
    if (value.empty() || !is_covered) {
      value = {is_covered ? "present" : "absent"};
    }
  }
}

} // namespace

std::pair<std::string, std::vector<unsigned>> split_symbol_version(std::string_view version) {
  const auto [family, number] = llvm::StringRef(version).rsplit('_');
  std::vector<unsigned> parts;
  for (const llvm::StringRef part : llvm::split(number, '.')) {
    if (part.getAsInteger(10, parts.emplace_back())) {
      return {std::string(version), {}};
    }
  }
  return {family.str(), parts};
}

std::string get_symbol_name(std::string_view key) { return std::string(without_version(key)); }

bool has_vague_linkage(std::string_view key, const Words &value) {
  return key.starts_with("_Z") && !has_word(value, "STB_GLOBAL");
}

bool is_vague_function(std::string_view key, const Words &value) {
  return has_vague_linkage(key, value) && has_word(value, "function");
}

void add_symbol_fields(const LinkedFile &file, const SymbolPredicate &is_resolved,
                       LinkManifest &manifest) {
  add_dynamic_symbols(file, is_resolved, manifest);
  // An .ARM.exidx entry has no end address, so it does not show which functions it describes.
  if (file.image.cpu != Cpu::Arm) {
    add_unwind_entries(file.image, manifest);
  }
}

} // namespace tare
