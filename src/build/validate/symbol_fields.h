// The manifest fields that come from the symbol tables of a linked file.
#pragma once

#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"

namespace tare {

using SymbolPredicate = std::function<bool(const std::string &)>;

/// Splits `GLIBC_2.34` into `GLIBC` and {2, 34}. A version without a number is its own family.
std::pair<std::string, std::vector<unsigned>> split_symbol_version(std::string_view version);

/// The symbol in an Import or Export key, which is `name` or `name@version`.
std::string get_symbol_name(std::string_view key);

/// Whether an Export entry is for a C++ inline function or template instance. Every user has its
/// own equivalent definition of it.
bool is_vague_function(std::string_view key, const Words &value);
/// The same, and also their data: vtables, type info and static locals.
bool has_vague_linkage(std::string_view key, const Words &value);

/// The version in an Import entry, where it has none and no library of the link defines it.
constexpr std::string_view unresolved_marker = "not defined by a linked library";

/// Adds Import, LazyImport, RequiredVersion, Export and UnwindEntry. `is_resolved` is asked about
/// each unversioned strong import. Throws Malformed.
void add_symbol_fields(const LinkedFile &file, const SymbolPredicate &is_resolved,
                       LinkManifest &manifest);

} // namespace tare
