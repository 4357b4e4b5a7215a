// Parses the command line of the GCC and Clang drivers, using the compiler option table.
#pragma once

#include "base/words.h"
#include "toolchain/option_table.h"

#include <functional>
#include <optional>

namespace tare {

/// The table's columns for one option, adjusted for its polarity.
struct CompilerOptionInfo {
  bool is_known = false; ///< An unknown option is assumed to change meaning.
  CompilerTraits traits = 0;
  MergePolicy merge_policy = MergePolicy::MustAgree;
  std::string_view group;

  [[nodiscard]] bool has_any(CompilerTraits mask) const { return (traits & mask) != 0; }
};

/// Splits `flags` into options, each with its separate value. An input file is an option of one
/// word.
std::vector<Words> split_compiler_options(const Words &flags);

/// `option` is an element of the result of split_compiler_options.
CompilerOptionInfo get_compiler_option_info(const Words &option);

/// `option` with a long or abbreviated name replaced by its short form: `-Ia` for
/// `--include-directory=a`. Any other option is returned unchanged.
Words get_short_spelling(const Words &option);

/// A program that the driver runs. Frontend is `clang -cc1`, and Backend is LLVM.
enum class Subtool : std::uint8_t { Preprocessor, Frontend, Backend, Assembler, Linker };

/// The words that the driver passes to `subtool` for `option`, a result of split_compiler_options.
Words get_forwarded_words(const Words &option, Subtool subtool);

/// The option that passes `words` to `subtool`. Several words must be a list without commas.
Words format_forwarded_words(const Words &words, Subtool subtool);

/// Maps a command line to one replacement for each of its words; nullopt removes the word.
using WordFilter = std::function<std::vector<std::optional<std::string>>(const Words &)>;

/// Applies `filter` to all words that `options` pass to `subtool`. Each option keeps its index, and
/// becomes empty if none of its words remains. Empty options are skipped.
void filter_forwarded_words(std::vector<Words> &options, Subtool subtool, const WordFilter &filter);

/// The options of `flags`, in order, without those that a later option overrides or repeats.
std::vector<Words> get_effective_options(const Words &flags);

/// Whether `first` and `second` give different values to one setting. Optimization levels, macros
/// and warnings are not compared.
bool are_conflicting_options(const Words &first, const Words &second);

/// Whether `word` disables a part of -ffast-math.
bool is_fast_math_negation(std::string_view word);

} // namespace tare
