// Finds the cells that the clients of a library can read: results, output parameters, globals,
// accessible fields, and the arguments of callbacks and virtual functions.
#pragma once

#include "source/fix/cells.h"

namespace tare::fix {

class ExportedCells {
public:
  ExportedCells(Tree &tree, ExportScope scope) : tree_(tree), scope_(scope) {}

  void visit_declaration(const clang::Decl &declaration);
  std::map<Key, std::set<Deed>> take_cells() { return std::move(cells_); }

private:
  [[nodiscard]] bool is_exported(const clang::NamedDecl &declaration) const;
  void visit_function(const clang::FunctionDecl &function);
  /// Follows a value of `type` that `owner` declares. With `is_output`, it goes to the client.
  void visit_value(clang::QualType type, bool is_output, const clang::NamedDecl &owner);
  void visit_memory(clang::QualType type, bool is_output, const clang::NamedDecl &owner);
  void visit_record(const clang::RecordDecl &record, bool is_output);
  void add_cell(Key key, const clang::NamedDecl &owner);
  Spot get_location(const clang::NamedDecl &declaration);

  Tree &tree_;
  ExportScope scope_;
  std::map<Key, std::set<Deed>> cells_;
  std::set<std::tuple<const void *, bool, const FileText *>> visited_;
};

} // namespace tare::fix
