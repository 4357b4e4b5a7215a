// Reads the line in which a compiler records itself and its options.
#pragma once

#include "compare/settings.h"

namespace tare {

enum class Language : std::uint8_t { C, Cxx, Assembly, Other };
constexpr auto language_names = std::to_array<std::string_view>({"C", "C++", "assembly", "other"});

struct Producer {
  Facts facts;
  bool has_options = false;
  bool is_clang = false;
  std::string source; ///< The first source file that a command line names.
};

/// "GCC 12.2.0" or "Clang 19.1.7", from a producer or a line of .comment; empty for other text.
std::string compiler_in(std::string_view text);

/// `evidence` names where the text was found. Later options override earlier ones, and those that
/// cannot change the output, such as paths, seeds and warnings, are dropped.
Producer parse_producer(std::string_view text, Language language, std::string_view evidence);

/// What the options of a compile say.
Facts parse_options(const std::vector<std::string> &flags, Language language,
                    std::string_view evidence);

/// The language of a unit, from its DW_LANG code.
Language language_of(std::uint16_t code);
/// The standards that a DW_LANG code stands for with Clang, which knows no code after C++14 and
/// C11.
std::string standards_of(std::uint16_t code);

} // namespace tare
