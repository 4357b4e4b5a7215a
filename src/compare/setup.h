// What a binary says about how it was built.
#pragma once

#include "compare/producer.h"
#include "graph/program.h"

namespace tare {

using FactsId = Id<struct UnitFacts>;

struct UnitSetup {
  std::string name;
  std::string path;
  Language language = Language::Other;
  FactsId facts;
  std::uint64_t digest = 0; ///< As in `Unit`.
};

/// What shows a setting where the same function is in two builds.
struct FunctionTraits {
  std::string name; ///< Mangled.
  std::uint64_t size = 0;
  std::uint64_t digest = 0; ///< Its unit's.
  bool guards_stack = false;
  bool has_landing_pads = false;
};

struct Setup {
  Facts facts; ///< Of the file as a whole. Where units tell a setting, they know better.
  std::vector<UnitSetup> units;
  Table<FactsId, Facts> unit_facts;      ///< Shared by the units that were compiled alike.
  std::vector<FunctionTraits> functions; ///< Sorted; only those whose name is unique.
  std::vector<std::string> libraries;
  /// Functions of the C library that have a checking form, sorted, under the form that is imported.
  std::vector<std::string> checkable_imports;
};

/// The program must have been loaded with producers. `dead` are the nodes that nothing reaches.
Setup read_setup(const Program &program, const std::vector<NodeId> &dead);

/// One value of a setting, and the units that have it.
struct Variant {
  Fact fact;
  std::vector<std::string_view> units;
  Language language = Language::Other; ///< Of the first of them.
};

/// The values that a setting has, the most common first, or the file's own if no unit tells.
/// Empty if the setting does not apply.
std::vector<Variant> variants_of(const Setup &setup, Setting setting,
                                 std::optional<Language> language = {});

} // namespace tare
