// Notes where a unit's code passes addresses on, and where it tells one from another.
#pragma once

#include "source/fix/library_calls.h"

namespace tare::fix {

class Addresses {
public:
  explicit Addresses(Tree &tree)
      : tree_(tree), origins_(tree), library_calls_(tree, origins_, flows_) {}

  void enter(const clang::FunctionDecl &function);
  /// The function may be called through a pointer.
  void expose(const clang::FunctionDecl &function, clang::SourceLocation location);
  void initialise(const clang::ValueDecl &declared, const clang::Expr &value);
  void visit(const clang::Stmt &statement, Parents parents, const clang::FunctionDecl *function);
  /// A template has an instance, with its own statics, for each address that it is given.
  void visit_instance(const clang::Decl &declaration);
  Flows finish();

private:
  void flow(const Cells &from, const Cells &to);
  void compare(const clang::Stmt &whole, const clang::Expr &left, const clang::Expr &right,
               bool is_distance, Parents parents);
  void use_as_key(const Cells &cells, const clang::Expr &where, const char *what);
  /// Gives the addresses to the constructors that an initialiser runs, as their `this`.
  void construct_at(const Cells &addresses, const clang::Expr *initialiser);
  void visit_list(clang::QualType type, llvm::ArrayRef<clang::Expr *> values,
                  const clang::FieldDecl *in_union);
  void visit_call(const Call &call, const clang::Expr &expression, Parents parents);
  void visit_library_call(const Call &call, const clang::Expr &expression, Parents parents);
  /// Casts, unions, atomics and assembly, which can read an address as something else.
  void visit_type_punning(const clang::Stmt &statement);

  Tree &tree_;
  Origins origins_;
  Flows flows_;
  LibraryCalls library_calls_;
};

} // namespace tare::fix
