// Asks Clang about one unit.
#pragma once

#include "source/dialect.h"
#include "source/fix/facts.h"

namespace tare::fix {

Facts read_unit(const Dialect &dialect, const std::string &source, Index unit,
                ExportScope export_scope, FileTexts &files);

/// The `value` of each variable that the source defines if it has this text, by name.
std::map<std::string, Digest> read_values(const Dialect &dialect, const std::string &source,
                                          const std::string &text);

} // namespace tare::fix
