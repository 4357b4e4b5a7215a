// Digests of what a definition comes to, which are equal in two units only if it means the same.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

struct Value {
  Digest digest = 0;
  std::set<Key> dependencies;
  std::string fault; ///< What it refers to that belongs to one unit.
};

class Values {
public:
  explicit Values(Tree &tree) : tree_(tree) {}
  /// Of a variable's type and initialiser, or of a function's type and body.
  const Value &of(const clang::ValueDecl &declaration);

private:
  void add(const clang::Stmt *statement, Value &value);
  void add_details(const clang::Stmt &statement, Value &value);
  void add_reference(const clang::ValueDecl &declaration, bool needs_object, Value &value);
  Digest of(clang::QualType written, bool with_members);

  Tree &tree_;
  std::map<const clang::Decl *, Value> known_;
};

} // namespace tare::fix
