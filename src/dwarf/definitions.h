// Finds the functions and variables of a unit that have an address, and where they are declared.
#pragma once

#include "dwarf/claims.h"
#include "dwarf/line_table.h"

namespace tare::dwarf {

/// A declaration whose source may still wait in another unit.
struct Definition {
  Declaration declaration;
  bool wants_unit = false; ///< Its own unit is artificial, so its origin tells the real one.
  bool waiting = false;
  bool in_supplementary = false;
  std::uint64_t origin = 0; ///< The offset of the entry that it waits for.
};

using ConstantNames = Interner<Id<struct ConstantName>>;

/// The unscoped names of the image's local constants in namespaces, which alone are worth looking
/// for by name.
ConstantNames local_constant_names(const Image &image);

class DefinitionReader {
public:
  /// Without `files`, sources are not looked up.
  /// With `keep_dropped`, functions that the linker dropped are definitions with no place.
  DefinitionReader(const UnitReader &unit, LineTable *files, bool keep_dropped = false)
      : unit_(unit), files_(files), keep_dropped_(keep_dropped) {}

  /// Passes over the unit's entries once. With `claims`, visits them all and notes their offsets;
  /// without, jumps over those whose children cannot define anything.
  void collect(const Image &image, UnitId id, bool artificial, Claims *claims,
               std::vector<Definition> &definitions) const;

  /// The offsets of the parts of this file that dwz moved out of the unit.
  [[nodiscard]] std::vector<std::uint64_t> imports() const;

  /// Finds the constants at namespace scope that have one of `names`.
  void collect_constants(const ConstantNames &names, UnitId id,
                         std::vector<NamedConstant> &constants) const;

  /// A hash of the names and lines of the functions and variables that `path` declares.
  [[nodiscard]] std::uint64_t digest_declarations(std::string_view path) const;

  /// Goes on with a definition that waits for an entry of this unit.
  void resume(Definition &definition) const;

private:
  void add(const Entry &entry, const Image &image, Definition definition,
           std::vector<Definition> &definitions) const;
  void follow_origins(Entry entry, Definition &definition) const;
  [[nodiscard]] Entry entry_at(std::uint64_t offset) const;
  [[nodiscard]] Place variable_place(Bytes expression, const Image &image) const;

  const UnitReader &unit_;
  LineTable *files_;
  bool keep_dropped_;
};

} // namespace tare::dwarf
