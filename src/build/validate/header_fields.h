// The manifest fields that come from ELF headers, and that stripping leaves unchanged.
#pragma once

#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"
#include "toolchain/script_patterns.h"

namespace tare {

/// In the value of a Section entry, this marks a section that the user's script does not place.
constexpr std::string_view orphan_marker = "not placed by the linker script";

/// Adds ElfHeader, ProgramHeader, DynamicTag, NeededLibraries, GnuProperty, Section, Comment and
/// Trailer. Throws Malformed.
void add_header_fields(const LinkedFile &file, const ScriptPatterns &script,
                       LinkManifest &manifest);

} // namespace tare
