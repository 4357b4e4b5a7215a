// What debug info says about a binary, reduced to what tare asks of it.
#pragma once

#include "base/interner.h"
#include "model/place.h"

#include <string>
#include <vector>

namespace tare {

using UnitId = Id<struct Unit>;
using FileId = Id<struct SourceFile>;

struct Unit {
  std::string name;     ///< As the compiler was given it, or in full where that is ambiguous.
  std::string path;     ///< With the build folder in front.
  std::string folder;   ///< Where the compiler ran.
  std::string producer; ///< The compiler, and with GCC its options.
  /// Equal for equal sources; 0 if unknown. An odd one is made of checksums and so shows every
  /// edit. An even one is made of the names and lines that the source declares.
  std::uint64_t digest = 0;
  std::uint16_t language = 0;   ///< A DW_LANG code.
  bool describes_calls = false; ///< Clang does this only when it optimises.
  bool shares_object = false;   ///< One object file held it and other units, as after LTO.
  bool artificial = false;      ///< Made by link-time optimisation out of other units.
};

struct UnitRange {
  Place start;
  std::uint64_t size = 0;
  UnitId unit;
};

struct SourceLine {
  FileId file; ///< Ids depend on thread timing: order by the path, never by the id.
  std::uint32_t line = 0;
  bool operator==(const SourceLine &) const = default;
};

/// A function or variable that starts at `place`.
struct Declaration {
  Place place;
  UnitId unit;
  SourceLine source;
};

/// A constant in a namespace, for which GCC gives a value and no address.
struct NamedConstant {
  std::string name; ///< With its scope.
  UnitId unit;
  SourceLine source;
};

/// Instructions that came from one source file.
struct LineRun {
  Place start;
  std::uint64_t size = 0;
  FileId file;
};

/// Debug bytes that belong to a unit, up to the next claim. Offsets are into inflated contents.
struct DebugClaim {
  Place start;
  UnitId unit;
  auto operator<=>(const DebugClaim &) const = default;
};

/// Each list is sorted by place.
struct DebugInfo {
  bool present = false;
  std::string path; ///< The file that it was read from.
  Table<UnitId, Unit> units;
  Interner<FileId> files;
  std::vector<UnitRange> ranges;
  std::vector<Declaration> declarations;
  std::vector<Declaration> dropped;     ///< Functions that were compiled, and are not in the file.
  std::vector<NamedConstant> constants; ///< Sorted by name and unit.
  std::vector<LineRun> lines;
  std::vector<DebugClaim> claims;
};

/// Debug info is large, so a command asks only for the parts that it shows.
struct DebugNeeds {
  bool units = false;   ///< Ranges, and the declarations of variables.
  bool sources = false; ///< Files and lines of declarations, functions included.
  bool lines = false;
  bool claims = false;
  bool producers = false; ///< How each unit was compiled, and what the linker dropped.

  [[nodiscard]] bool any() const { return units || sources || lines || claims || producers; }
};

} // namespace tare
