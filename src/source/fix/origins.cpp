#include "source/fix/origins.h"

#include "base/sorted.h"
#include "source/fix/library.h"
#include "source/fix/owners.h"
#include "source/fix/pointer_types.h"
#include "source/fix/syntax.h"

#include <clang/AST/ASTLambda.h>

namespace tare::fix {
namespace {

using namespace clang;

/// The header function whose static constant this is; otherwise null.
const FunctionDecl *owner_of_constant(Tree &tree, const ValueDecl &named) {
  const auto *variable = dyn_cast<VarDecl>(&named);
  const FunctionDecl *owner = nullptr;
  for (const DeclContext *scope =
           variable != nullptr && variable->isStaticLocal() ? named.getDeclContext() : nullptr;
       scope != nullptr; scope = scope->getParent()) {
    owner = isa<FunctionDecl>(scope) ? cast<FunctionDecl>(scope) : owner;
  }
  return owner != nullptr && tree.is_header_object(*owner) ? owner : nullptr;
}

} // namespace

Cells Origins::contents(const Expr *place) {
  if (!holds_address(tree_, place->getType())) {
    return {};
  }
  const Expr *inner = place->IgnoreParenImpCasts();
  const auto *unary = dyn_cast<UnaryOperator>(inner);
  const auto *binary = dyn_cast<BinaryOperator>(inner);
  if (const ValueDecl *holder = holder_of(inner)) {
    return {cell_of(tree_, *holder)};
  }
  if (const auto *choice = dyn_cast<ConditionalOperator>(inner)) {
    Cells cells = contents(choice->getTrueExpr());
    append(cells, contents(choice->getFalseExpr()));
    return cells;
  }
  return inner->isPRValue()                                    ? sources(inner)
         : unary != nullptr && unary->isIncrementDecrementOp() ? contents(unary->getSubExpr())
         : binary != nullptr && binary->isAssignmentOp()
             ? contents(binary->getLHS())
             : Cells{memory_cell(tree_, inner->getType())};
}

Cells Origins::handed_over(const Expr *argument) {
  if (!argument->isGLValue()) {
    return sources(argument);
  }
  Cells cells = contents(argument);
  // A library keeps no reference to a pointer or iterator that it is given.
  const ValueDecl *holder = holder_of(argument);
  if (holder == nullptr || !holds_address(tree_, holder->getType()) || !isa<VarDecl>(holder) ||
      tree_.is_header_object(*holder)) {
    append(cells, sources(argument));
  }
  return cells;
}

Cells Origins::sources_of_call(const Call &call, const Expr &expression) {
  if (call.callee == nullptr) {
    return {dispatch_cell(tree_, expression.getType(), of_result)};
  }
  if (!is_summarized(tree_, *call.callee)) {
    Cells cells =
        call.object != nullptr && Ownership::of(tree_, call.object->IgnoreImpCasts()->getType())
            ? sources(call.object)
            : Cells();
    if (!isa<CXXConstructExpr>(expression)) {
      cells.push_back(parameter_cell(tree_, call, of_result));
    }
    return cells;
  }
  Cells cells = call.object != nullptr ? handed_over(call.object) : Cells();
  // A stream or string that is returned for more output is no constant.
  const bool is_writable = expression.isGLValue() && !expression.getType().isConstQualified() &&
                           !holds_address(tree_, expression.getType());
  for (const Expr *argument : call.arguments) {
    if (call.object == nullptr && !is_writable && may_come_from(call, *argument, expression)) {
      append(cells, handed_over(argument));
    }
  }
  for (const FunctionDecl *callback : callbacks_of(call)) {
    if (holds_address(tree_, callback->getReturnType()) && !callback->isDependentContext()) {
      cells.push_back(cell_in(tree_.key(*callback), of_result));
    }
  }
  if (call.callee->getOverloadedOperator() == OO_Call) {
    cells.push_back(dispatch_cell(tree_, expression.getType(), of_result));
  }
  // A pointer that is returned by value may be a copy of one that the object stores.
  if (call.object != nullptr && expression.isPRValue() && expression.getType()->isPointerType()) {
    const Key memory = memory_cell(tree_, expression.getType());
    if (std::ranges::count(find_stored_addresses(tree_, call.object->getType()), memory,
                           &StoredAddress::cell) != 0) {
      cells.push_back(memory);
    }
  }
  return cells;
}

Cells Origins::sources(const Expr *expression) {
  if (expression == nullptr || expression->getType().isNull() ||
      (expression->isPRValue() && !holds_address(tree_, expression->getType()) &&
       !expression->getType()->isFunctionType())) {
    return {};
  }
  if (const auto known = known_.find(expression); known != known_.end()) {
    return known->second;
  }
  Cells cells;
  const auto *conversion = dyn_cast<CastExpr>(expression);
  const auto *unary = dyn_cast<UnaryOperator>(expression);
  const auto *binary = dyn_cast<BinaryOperator>(expression);
  const ValueDecl *named = named_by(expression);
  if (const auto *binding = dyn_cast_or_null<BindingDecl>(named)) {
    cells = sources(binding->getBinding());
  } else if (named != nullptr && named->getType()->isReferenceType()) {
    cells = {cell_of(tree_, *named)};
  } else if (named != nullptr && tree_.is_header_object(*named)) {
    cells = {address_cell(tree_, *named)};
  } else if (const FunctionDecl *owner =
                 named != nullptr ? owner_of_constant(tree_, *named) : nullptr) {
    cells = {address_cell(tree_, *owner)};
  } else if (conversion != nullptr && conversion->getCastKind() == CK_LValueToRValue) {
    cells = contents(conversion->getSubExpr());
  } else if (expression->isPRValue() && unary != nullptr && unary->isIncrementDecrementOp()) {
    cells = contents(unary->getSubExpr());
  } else if (expression->isPRValue() && binary != nullptr && binary->isAssignmentOp()) {
    cells = contents(binary->getLHS());
  } else if (const std::optional<Call> call = Call::of(*expression)) {
    cells = sources_of_call(*call, *expression);
  } else if (isa<CXXThisExpr>(expression) && function_ != nullptr) {
    const auto *method = function_;
    while (isLambdaCallOperator(method) && isa<FunctionDecl>(method->getParent()->getParent())) {
      method = cast<FunctionDecl>(method->getParent()->getParent());
    }
    cells = {cell_in(tree_.key(*method), of_this)};
  } else if (isa<VAArgExpr>(expression)) {
    cells = {variadic_cell};
  } else if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(expression)) {
    cells = sources(argument->getExpr());
  } else if (const auto *initial = dyn_cast<CXXDefaultInitExpr>(expression)) {
    cells = sources(initial->getExpr());
  } else if (const auto *opaque = dyn_cast<OpaqueValueExpr>(expression)) {
    cells = sources(opaque->getSourceExpr());
  } else if (const auto *block = dyn_cast<StmtExpr>(expression)) {
    cells = sources(dyn_cast_or_null<Expr>(block->getSubStmt()->getStmtExprResult()));
  } else {
    for (const Stmt *child : expression->children()) {
      append(cells, sources(dyn_cast_or_null<Expr>(child)));
    }
  }
  if (const QualType type =
          conversion != nullptr ? get_reinterpreted_type(*conversion) : QualType();
      !type.isNull()) {
    for (const StoredAddress &stored : find_stored_addresses(tree_, type)) {
      cells.push_back(get_representation_cell(tree_, type));
      representations_.emplace_back(stored.cell, cells.back());
    }
  }
  if (named != nullptr && holder_of(expression) != nullptr &&
      holds_address(tree_, named->getType())) {
    addressed_.emplace_back(cell_of(tree_, *named), memory_cell(tree_, named->getType()));
  }
  sort_unique(cells);
  return known_[expression] = cells;
}

} // namespace tare::fix
