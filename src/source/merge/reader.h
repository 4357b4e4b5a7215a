// Reads one unit with Clang.
#pragma once

#include "source/dialect.h"
#include "source/merge/facts.h"

namespace tare::merge {

/// `overlay` holds the source if that is not on disk. Throws Error if a header is missing.
UnitFacts read_unit(const Dialect &dialect, const std::string &source, FileTexts &files,
                    const std::map<std::string, std::string> &overlay = {});

} // namespace tare::merge
