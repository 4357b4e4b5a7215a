// Works out which cells the addresses in an expression may come from.
#pragma once

#include "source/fix/cells.h"

namespace tare::fix {

class Origins {
public:
  explicit Origins(Tree &tree) : tree_(tree) {}

  /// The expressions that follow stand in it, or with null in an initialiser.
  void enter(const clang::FunctionDecl *function) { function_ = function; }
  /// The addresses that an lvalue is at, or that a value holds.
  Cells sources(const clang::Expr *expression);
  /// The cells that an lvalue stands for.
  Cells contents(const clang::Expr *place);
  /// Both, for an argument of a library's function.
  Cells handed_over(const clang::Expr *argument);
  /// The variables whose own address was asked for, each with the memory of its type.
  [[nodiscard]] const std::vector<Edge> &addressed() const { return addressed_; }
  /// See `Flows::representations`.
  std::vector<Edge> take_representations() { return std::move(representations_); }

private:
  Cells sources_of_call(const Call &call, const clang::Expr &expression);

  Tree &tree_;
  const clang::FunctionDecl *function_ = nullptr;
  llvm::DenseMap<const clang::Expr *, Cells> known_;
  std::vector<Edge> addressed_;
  std::vector<Edge> representations_;
};

} // namespace tare::fix
