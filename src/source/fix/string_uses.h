// Decides how each use of a `std::string` constant keeps its meaning under another type.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

class StringUses {
public:
  explicit StringUses(Tree &tree) : tree_(tree) {}
  /// `function` is the one that the use is in, if any.
  Use adapt(const clang::DeclRefExpr &reference, Parents parents,
            const clang::FunctionDecl *function);

private:
  struct Overloads {
    std::set<const clang::Decl *> all;
    bool prefers_temporaries = false;
  };
  class Context;
  const Overloads &overloads_of(const clang::FunctionDecl &function);

  Tree &tree_;
  std::optional<std::map<clang::DeclarationName, Overloads>> overloads_;
};

} // namespace tare::fix
