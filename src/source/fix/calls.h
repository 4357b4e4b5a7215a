// Notes who calls whom in a unit, and what each function does besides making a value.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

class CallNotes {
public:
  /// `on_reached` gets each function that the code mentions.
  CallNotes(Tree &tree, std::function<void(const clang::FunctionDecl &)> on_reached)
      : tree_(tree), on_reached_(std::move(on_reached)) {}

  /// The statements that follow belong to it.
  void enter(const clang::FunctionDecl &function);
  void enter(const clang::VarDecl &variable);
  void visit(const clang::Stmt &statement, Parents parents);
  void destroy(clang::QualType type);
  /// Whether the name is that of the call that has just been visited.
  [[nodiscard]] bool is_callee(const clang::Expr &name) const { return callees_.contains(&name); }
  Calls finish() { return std::move(calls_); }

private:
  Key signature_of(clang::QualType function, bool is_member = false);
  void call(const clang::FunctionDecl &callee);
  void call_back(Key caller, const clang::CXXRecordDecl *record);
  void visit_call(const Call &made, const clang::Expr &expression);
  void mention(const clang::ValueDecl &named, const clang::Expr &expression);
  void note_effect(const std::string &what);

  Tree &tree_;
  std::function<void(const clang::FunctionDecl &)> on_reached_;
  Calls calls_;
  llvm::DenseSet<const clang::Expr *> callees_;
  llvm::DenseSet<const clang::Decl *> seen_;
  Key owner_ = 0;
  bool in_project_ = false;
  bool in_variable_ = false;
  clang::SourceLocation place_;
  Parents parents_;
};

} // namespace tare::fix
