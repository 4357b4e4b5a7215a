// Parses the command line of GNU ld, gold, lld and mold, using the linker option table.
#pragma once

#include "base/words.h"
#include "toolchain/option_table.h"

#include <functional>

namespace tare {

struct LinkerOption {
  std::string name; ///< Canonical, without dashes. Empty for an input file.
  std::string value;
  std::size_t index = 0;      ///< Of its first word.
  std::size_t word_count = 1; ///< 2 if the value is a separate word.
  LinkerTraits traits = 0;
  std::string setting;    ///< Equal for options that override each other.
  bool is_scoped = false; ///< Between --push-state and --pop-state.

  [[nodiscard]] bool has_any(LinkerTraits mask) const { return (traits & mask) != 0; }
};

/// Parses the linker's own command line. The options cover `words` in order, without gaps.
std::vector<LinkerOption> parse_linker_options(const Words &words);

/// The canonical name for `alias`, which has no dashes. An unknown name is returned unchanged.
std::string get_canonical_linker_name(std::string_view alias);

/// The words that a link passes to the linker.
struct LinkerArguments {
  Words words;
  std::vector<std::size_t> flag_indices; ///< For each word, the index of the flag that contains it.
};

/// If `is_direct_link`, `flags` is the linker's command line, and otherwise the driver's.
LinkerArguments get_linker_arguments(const Words &flags, bool is_direct_link);

/// Splits `flags`, as for get_linker_arguments, into options of the driver, or into single words.
std::vector<Words> split_link_flags(const Words &flags, bool is_direct_link);

/// Empties or shortens those of `options`, a result of split_link_flags, that pass a linker option
/// that satisfies `predicate`.
void erase_linker_options(std::vector<Words> &options, bool is_direct_link,
                          const std::function<bool(const LinkerOption &)> &predicate);

/// `flags`, as for get_linker_arguments, without the linker options that satisfy `predicate`.
Words remove_linker_options(const Words &flags, bool is_direct_link,
                            const std::function<bool(const LinkerOption &)> &predicate);

} // namespace tare
