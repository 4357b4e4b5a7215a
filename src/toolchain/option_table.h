// The option table: the properties of the options of GCC, Clang, GNU ld, gold, lld and mold.
// Compiler and linker options have separate rows, because -m, -x, -S and -M differ between them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tare {

using CompilerTraits = std::uint32_t;

namespace compiler_trait {
enum : CompilerTraits {
  /// The next word is the value, unless one is joined to the name.
  TakesValue = 1U << 0U,
  /// Writes a dependency file, dump or listing, which a replay must not overwrite.
  WritesFile = 1U << 1U,
  /// The driver exits without writing an object or a linked file.
  ProducesNoObject = 1U << 2U,
  LinkOnly = 1U << 3U,
  /// Changes the program's behavior, its ABI, or the machines that it runs on.
  ChangesMeaning = 1U << 4U,
  Hardens = 1U << 5U,
  /// The intermediate representation records the effect, so units of one LTO link may differ in it.
  ResolvedBeforeLto = 1U << 6U,
  /// LTO code generation takes it from the link's command line.
  RepeatOnLtoLink = 1U << 7U,
  /// Lost or rejected under LTO, even if the link repeats it.
  BreaksGccLto = 1U << 8U,
  BreaksClangLto = 1U << 9U,
  /// Ignored at -Os and -Oz.
  IgnoredByGccForSize = 1U << 10U,
  IgnoredByClangForSize = 1U << 11U,
  /// Selects the target or a runtime library, so a link needs it as well as a compile.
  SelectsTarget = 1U << 12U,
  /// Changes preprocessing or parsing, and Clang accepts GCC's spelling.
  AffectsParsing = 1U << 13U,
  /// -ffast-math, or one of the options that it implies.
  FastMath = 1U << 14U,
  /// An occurrence with another value does not replace an earlier one.
  Accumulates = 1U << 15U,
  /// Changes diagnostics, recorded paths or the compiler's resource limits, and never the code.
  NoEffectOnCode = 1U << 16U,
  /// As RepeatOnLtoLink, for GCC only: Clang warns that the option is unused on a link.
  RepeatOnGccLtoLink = 1U << 17U,
  /// -o, as opposed to another option that starts with it.
  NamesOutput = 1U << 18U,
};
} // namespace compiler_trait

/// How an option is treated when several translation units become one, with one command line.
enum class MergePolicy : std::uint8_t {
  Drop,      ///< The merged source does not depend on it.
  IfAny,     ///< Kept if any unit has it: it is safe to add to the others.
  IfAll,     ///< Kept if all units have it: it is safe to remove.
  MustAgree, ///< All units must have it, or none.
  Amends,    ///< Disables a MustAgree option or a part of one, and has no effect without one.
};

struct CompilerOptionRow {
  /// Separated by spaces. `name` also matches `name=value`, and `prefix*` matches any suffix. The
  /// longest match wins. An -f or -m name also matches its opposite, with or without `no-`.
  std::string_view names;
  CompilerTraits traits;
  MergePolicy merge_policy;
  /// If not empty, options with the same group are alternative values of one setting.
  std::string_view group;
};

/// How the value of a long option is passed to its short form.
enum class ValueSyntax : std::uint8_t { None, Joined, Separate };

/// A long option of the driver, which GCC also accepts as an unambiguous abbreviation.
struct LongOptionRow {
  std::string_view long_name;
  std::string_view short_name; ///< Has a CompilerOptionRow, or is an unknown option.
  ValueSyntax value_syntax = ValueSyntax::None;
};

using LinkerTraits = std::uint32_t;

namespace linker_trait {
enum : LinkerTraits {
  /// The next word is the value, unless one is joined to the name.
  TakesValue = 1U << 0U,
  /// Writes a file other than the output.
  WritesFile = 1U << 1U,
  /// The linker exits without linking.
  ProducesNoOutput = 1U << 2U,
  /// Removes symbols or debug info from the output.
  Strips = 1U << 3U,
  /// An occurrence with another value does not replace an earlier one.
  Accumulates = 1U << 4U,
  /// The value is a symbol, a keyword, or a path for the dynamic loader: not a file of the build.
  HasLiteralValue = 1U << 5U,
};
} // namespace linker_trait

struct LinkerOptionRow {
  /// Without dashes, separated by spaces. `|` joins aliases, of which the first is canonical. A
  /// name also matches with `no-` in front. `z:keyword` stands for `-z keyword`, and `lto:name`
  /// for the value `name` or `name=...` of -plugin-opt or -mllvm.
  std::string_view names;
  LinkerTraits traits;
  /// If not empty, options with the same group are alternative values of one setting.
  std::string_view group;
};

std::span<const CompilerOptionRow> get_compiler_option_rows();
std::span<const LongOptionRow> get_long_option_rows();
std::span<const LinkerOptionRow> get_linker_option_rows();

} // namespace tare
