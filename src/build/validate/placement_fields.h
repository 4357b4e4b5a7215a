// The manifest fields that tell where a link put things, from its map and its symbols.
#pragma once

#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"
#include "toolchain/link_map.h"
#include "toolchain/script_patterns.h"

namespace tare {

/// The name of an input that is the same in every replay. Empty for an object that LTO generated.
using InputNamer = std::function<std::string(const LinkerInput &)>;

/// The symbol that an element of a Constructors, NamedSection or EntryPoint value starts with.
std::string get_element_symbol(std::string_view element);

/// The symbols of the elements that are missing, or else of all from the first displaced one on.
Words get_displaced_symbols(const ManifestDifference &violation);

/// Adds Constructors, NamedSection, EntryPoint and FunctionPlacement.
void add_placement_fields(const LinkedFile &file, const std::vector<MappedSection> &map,
                          const ScriptPatterns &script, const InputNamer &get_input_name,
                          LinkManifest &manifest);

/// Adds a UsedSymbol entry for each of `used_symbols` that the file defines.
void add_used_symbols(const LinkedFile &file, const NameSet &used_symbols, LinkManifest &manifest);

} // namespace tare
