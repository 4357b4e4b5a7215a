// A library's public headers, as --api names them.
#pragma once

#include "source/dialect.h"
#include "source/merge/facts.h"

namespace tare::merge {

/// Reads them as a unit that includes each. Throws Error if one is missing.
UnitFacts read_api(const Words &headers, const Dialect &dialect, const Scratch &scratch,
                   FileTexts &files);

/// The symbols that their users can reach, in any configuration.
NameSet symbols_of_api(const UnitFacts &api);

/// Whether a text is what the next function writes.
bool is_single_header(std::string_view text);
/// The headers as one, which includes none of the project's. Banners name files from `root`.
std::string single_header(const UnitFacts &api, const std::string &file_name,
                          const std::string &merged_name, const std::string &root);

} // namespace tare::merge
