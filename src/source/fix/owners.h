// A project's own container holds pointers through which even a const one could write. It is a
// constant all the same if those are private, and each member that is called on it only reads.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

class Ownership {
public:
  /// Nothing unless private pointers, and they alone, let a const object of the type change.
  static std::optional<Ownership> of(Tree &tree, clang::QualType type);

  /// Whether a use of the object is a call that writes no type that it owns, and hands none out.
  bool only_reads(Parents parents);

private:
  explicit Ownership(Tree &tree) : tree_(&tree) {}

  bool add_members(clang::QualType written, bool is_owned);
  [[nodiscard]] bool owns(clang::QualType type) const;
  [[nodiscard]] bool can_write_through(clang::QualType pointer) const;
  [[nodiscard]] bool is_owned_place(const clang::Expr &place) const;
  bool may_write(const clang::FunctionDecl *function);
  bool may_write(const clang::Stmt *statement);

  Tree *tree_;
  std::set<const clang::Type *> owned_;
  std::set<const clang::FunctionDecl *> entered_;
};

} // namespace tare::fix
