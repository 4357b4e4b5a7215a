// The things about a build that can make a size comparison unfair.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

enum class Setting : std::uint8_t {
  Compiler,
  Linker,
  Cpu,
  CpuOptions,
  Linkage,
  CxxLibrary,
  Optimisation,
  Standard,
  Lto,
  GcSections,
  FunctionSections,
  DataSections,
  Pie,
  StackProtector,
  Fortify,
  Relro,
  ControlFlow,
  Exceptions,
  Rtti,
  UnwindTables,
  PackedRelocations,
  PageSize,
  SeparateCode,
  EmitRelocations,
  ExportDynamic,
  Options,
  DebugInfo,
  DebugLevel,
  Stripped,
};

struct SettingInfo {
  std::string_view name; ///< Snapshots store this, so it must not change.
  std::string_view what; ///< The name that --vary takes, and that a mismatch has.
  std::string_view hint; ///< What would make it known.
};

constexpr std::string_view record_hint =
    "compile with `-g`, and with Clang also `-grecord-command-line`";
constexpr auto settings = std::to_array<SettingInfo>({
    {"compiler", "compiler", "compile with `-g`, or keep the `.comment` section"},
    {"linker", "linker", "keep the `.comment` section"},
    {"cpu", "target", ""},
    {"cpu-options", "target", record_hint},
    {"linkage", "linkage", ""},
    {"c++-library", "linkage", "keep the symbol table"},
    {"optimisation", "optimisation", record_hint},
    {"standard", "standard", record_hint},
    {"lto", "lto", "compile with `-g`"},
    {"gc-sections", "gc-sections",
     "keep the symbol table, and compile with `-g -ffunction-sections`; no linker records it"},
    {"function-sections", "function-sections", record_hint},
    {"data-sections", "function-sections", record_hint},
    {"pie", "pie", ""},
    {"stack-protector", "hardening", record_hint},
    {"fortify", "hardening",
     "nothing records it; it shows once the code calls a function such as `printf`"},
    {"relro", "hardening", ""},
    {"cf-protection", "hardening", record_hint},
    {"exceptions", "exceptions", record_hint},
    {"rtti", "rtti", record_hint},
    {"unwind-tables", "unwind-tables", record_hint},
    {"packed-relocations", "packed-relocations", ""},
    {"page-size", "layout", ""},
    {"separate-code", "layout", ""},
    {"emit-relocs", "layout", ""},
    {"export-dynamic", "exports", ""},
    {"options", "options", record_hint},
    {"debug-info", "debug-info", ""},
    {"debug-level", "debug-info", record_hint},
    {"stripped", "stripped", ""},
});

constexpr const SettingInfo &info_of(Setting setting) {
  return settings[static_cast<std::size_t>(setting)];
}
/// The distinct `what` names, in order.
const std::vector<std::string_view> &what_names();

enum class Certainty : std::uint8_t { Recorded, Inferred, Unknown };
constexpr auto certainty_names =
    std::to_array<std::string_view>({"recorded", "inferred", "unknown"});

struct Fact {
  /// Where the evidence allows several values, they stand between bars: `-Os|-Oz`.
  std::string value;
  Certainty certainty = Certainty::Unknown;
  std::string evidence;
  bool by_default = false; ///< No option chose it, so another compiler may differ.

  [[nodiscard]] bool known() const { return certainty != Certainty::Unknown; }
  [[nodiscard]] bool definite() const { return known() && value.find('|') == std::string::npos; }
  /// Whether both could be the same value.
  [[nodiscard]] bool allows(const Fact &other) const;
  auto operator<=>(const Fact &) const = default;
};

/// A setting that does not apply, such as RTTI to C, is absent.
using Facts = std::map<Setting, Fact>;

/// Of a list of options, those that `others` lacks; "none" if there are none.
std::string own_words(const std::string &words, const std::string &others);
/// Whether its value is such a list.
constexpr bool is_list(Setting setting) {
  return setting == Setting::Options || setting == Setting::CpuOptions;
}

/// The value for people: "-Os or -Oz".
std::string spell(const Fact &fact);

} // namespace tare
