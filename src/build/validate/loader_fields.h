// The manifest fields that describe the loaded image: page permissions and relocation processing.
#pragma once

#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"

namespace tare {

// Keys of ExcessPermission.
constexpr const char *executable_constants_key = "constants are in an executable segment";
constexpr const char *data_in_code_pages_key = "executable pages also map data";

/// Adds ExcessPermission, with an entry for each permission that a section does not need, and
/// LoadDefect, with an entry for each reason why the file would not load correctly.
void add_loader_fields(const LinkedFile &file, LinkManifest &manifest);

} // namespace tare
