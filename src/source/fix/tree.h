// One unit's syntax tree, and what the files that read it share.
#pragma once

#include "base/names.h"
#include "source/fix/facts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>

namespace tare {
class Frontend;
struct Dialect;
} // namespace tare

namespace tare::fix {

class Tree {
public:
  Tree(Frontend &frontend, const Dialect &dialect, FileTexts &files, clang::ASTContext &context);

  [[nodiscard]] clang::ASTContext &context() const { return context_; }
  /// Where it is written, or for what comes out of a macro, where that is called.
  Spot spot(clang::SourceLocation place);
  Spot spelling(clang::SourceLocation place);
  /// Empty unless the tokens stand in a file just as they are.
  Span span(clang::SourceRange range);
  bool is_system(const clang::Decl &declaration);
  /// A variable or function with internal linkage, that a project's header defines in a namespace.
  bool is_header_object(const clang::Decl &declaration);

  std::string symbol(const clang::NamedDecl &declaration);
  Key key(const clang::NamedDecl &declaration);
  Key key(clang::QualType type);

  /// Visits the declarations in a scope and in those inside it, but not in functions. Templates are
  /// followed by their instances.
  void for_each_declaration(const clang::DeclContext &scope, bool with_system,
                            llvm::function_ref<void(const clang::Decl &)> visit);

private:
  Frontend &frontend_;
  const Dialect &dialect_;
  FileTexts &files_;
  clang::ASTContext &context_;
  clang::ASTNameGenerator mangler_;
  Demangler demangler_;
  llvm::DenseMap<clang::FileID, const FileText *> texts_;
  llvm::DenseMap<const void *, Key> keys_;
};

/// What encloses an expression, outermost first.
using Parent = llvm::PointerUnion<const clang::Stmt *, const clang::Decl *>;
using Parents = std::span<const Parent>;

/// A call or a construction, with its object apart from its arguments.
struct Call {
  const clang::FunctionDecl *callee = nullptr; ///< Null through a pointer.
  const clang::Expr *object = nullptr;
  llvm::ArrayRef<const clang::Expr *> arguments;
  bool is_virtual = false;

  static std::optional<Call> of(const clang::Stmt &statement);
};

/// Whether code runs for it at start-up or exit.
bool is_constructed(const clang::VarDecl &variable);

} // namespace tare::fix
