#include "source/fix/syntax.h"

namespace tare::fix {
namespace {

using namespace clang;

bool steps(const Stmt *statement, const ValueDecl *variable) {
  if (statement == nullptr || variable == nullptr) {
    return false;
  }
  const auto *unary = dyn_cast<UnaryOperator>(statement);
  const auto *call = dyn_cast<CXXOperatorCallExpr>(statement);
  const auto *compound = dyn_cast<CompoundAssignOperator>(statement);
  const Expr *stepped =
      unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr()
      : compound != nullptr                               ? compound->getLHS()
      : call != nullptr &&
              llvm::is_contained({OO_PlusPlus, OO_MinusMinus, OO_PlusEqual}, call->getOperator())
          ? call->getArg(0)
          : nullptr;
  return (stepped != nullptr && holder_of(stepped) == variable) ||
         std::ranges::any_of(statement->children(),
                             [&](const Stmt *child) { return steps(child, variable); });
}

const Stmt *condition_of(const Stmt *loop) {
  return isa_and_nonnull<ForStmt>(loop)     ? cast<ForStmt>(loop)->getCond()
         : isa_and_nonnull<WhileStmt>(loop) ? cast<WhileStmt>(loop)->getCond()
         : isa_and_nonnull<DoStmt>(loop)    ? cast<DoStmt>(loop)->getCond()
                                            : nullptr;
}

void add_addresses_in(const APValue &value, std::vector<const ValueDecl *> &found) {
  if (value.isLValue() && value.getLValueBase().is<const ValueDecl *>()) {
    found.push_back(value.getLValueBase().get<const ValueDecl *>());
  }
  for (unsigned index = 0; value.isStruct() && index < value.getStructNumFields(); ++index) {
    add_addresses_in(value.getStructField(index), found);
  }
}

} // namespace

const ValueDecl *named_by(const Expr *place) {
  const auto *reference = dyn_cast<DeclRefExpr>(place);
  const auto *member = dyn_cast<MemberExpr>(place);
  return reference != nullptr ? reference->getDecl()
         : member != nullptr  ? member->getMemberDecl()
                              : nullptr;
}

const ValueDecl *holder_of(const Expr *place) {
  const ValueDecl *named = named_by(place->IgnoreParenImpCasts());
  return isa_and_nonnull<VarDecl, FieldDecl>(named) && !named->getType()->isReferenceType() &&
                 !named->getType()->isArrayType()
             ? named
             : nullptr;
}

bool ends_a_walk(const Stmt &comparison, const Expr &left, const Expr &right, Parents parents) {
  const Stmt *inner = &comparison;
  for (const Parent &parent : llvm::reverse(parents)) {
    const Stmt *outer = parent.dyn_cast<const Stmt *>();
    if (!isa_and_nonnull<Expr>(outer)) {
      return inner == condition_of(outer) &&
             (steps(outer, holder_of(&left)) || steps(outer, holder_of(&right)));
    }
    inner = outer;
  }
  return false;
}

const TemplateArgumentList *arguments_of(const Decl &declaration) {
  if (const auto *function = dyn_cast<FunctionDecl>(&declaration)) {
    return function->getTemplateSpecializationArgs();
  }
  const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(&declaration);
  const auto *variable = dyn_cast<VarTemplateSpecializationDecl>(&declaration);
  return record != nullptr     ? &record->getTemplateArgs()
         : variable != nullptr ? &variable->getTemplateArgs()
                               : nullptr;
}

void add_addresses(llvm::ArrayRef<TemplateArgument> arguments,
                   std::vector<const ValueDecl *> &found) {
  for (const TemplateArgument &argument : arguments) {
    if (argument.getKind() == TemplateArgument::Pack) {
      add_addresses(argument.pack_elements(), found);
    } else if (argument.getKind() == TemplateArgument::StructuralValue) {
      add_addresses_in(argument.getAsStructuralValue(), found);
    } else if (argument.getKind() == TemplateArgument::Declaration) {
      found.push_back(argument.getAsDecl());
      if (const auto *object = dyn_cast<TemplateParamObjectDecl>(argument.getAsDecl())) {
        add_addresses_in(object->getValue(), found);
      }
    }
  }
}

SmallVector<const FunctionDecl *> bodies_of(const CXXRecordDecl &closure) {
  const FunctionTemplateDecl *generic = closure.getDependentLambdaCallOperator();
  return generic != nullptr ? llvm::to_vector_of<const FunctionDecl *>(generic->specializations())
                            : SmallVector<const FunctionDecl *>{closure.getLambdaCallOperator()};
}

} // namespace tare::fix
