// Makes names from a binary safe and short enough to show.
#pragma once

#include <string>
#include <string_view>

namespace tare {

/// Writes control characters, direction overrides and invalid UTF-8 as `\xNN`.
std::string printable(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

/// A demangled name with familiar spellings, and `…` for what stands in brackets.
std::string abridged(std::string name);

/// Fits a printable name or path into `width` columns, dropping what tells the least first.
std::string shorten(std::string name, std::size_t width);

} // namespace tare
