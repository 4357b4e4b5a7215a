// Whatever folds to a number counts as that number, so macros, enumerators and `sizeof` need no
// cases of their own, and a table is the same in C and in C++.
#include "source/fix/values.h"

#include "source/fix/library.h"

#include <fmt/core.h>

namespace tare::fix {
namespace {

using namespace clang;

std::optional<Digest> number_of(const Expr &expression, const ASTContext &context) {
  if (const auto *literal = dyn_cast<IntegerLiteral>(expression.IgnoreImpCasts());
      literal != nullptr && expression.getType()->isIntegerType()) {
    return literal->getValue().getLimitedValue();
  }
  Expr::EvalResult result;
  if (!expression.isPRValue() || expression.isValueDependent() ||
      !expression.getType()->isArithmeticType() || !expression.EvaluateAsRValue(result, context) ||
      result.HasSideEffects) {
    return std::nullopt;
  }
  return result.Val.isInt() && result.Val.getInt().getBitWidth() <= 64
             ? std::optional<Digest>(result.Val.getInt().extend(65).trunc(64).getZExtValue())
         : result.Val.isFloat()
             ? std::optional<Digest>(hash_value(result.Val.getFloat().bitcastToAPInt()))
             : std::nullopt;
}

bool is_plain_constant(Tree &tree, const VarDecl &variable) {
  return variable.getType().isConstant(tree.context()) && !is_constructed(variable) &&
         way_to_write(tree, variable.getType(), false).empty();
}

} // namespace

Digest Values::of(QualType written, bool with_members) {
  const ASTContext &context = tree_.context();
  const QualType type = written.getCanonicalType();
  if (const auto *array = context.getAsConstantArrayType(type)) {
    return mixed(of(array->getElementType(), with_members), array->getZExtSize());
  }
  if (type->isPointerType() || type->isReferenceType()) {
    return mixed(of(type->getPointeeType(), false), type->getTypeClass());
  }
  if (type->isArithmeticType() && !type->isIncompleteType()) {
    return (4 * context.getTypeSize(type)) + (type->isFloatingType() ? 2 : 0) +
           (type->isSignedIntegerOrEnumerationType() ? 1 : 0);
  }
  Digest digest = tree_.key(type);
  if (const RecordDecl *record = type->getAsRecordDecl();
      with_members && record != nullptr && !type->isIncompleteType() && !record->isInvalidDecl()) {
    digest = mixed(mixed(digest, context.getTypeSize(type)), context.getTypeAlign(type));
    for (const FieldDecl *field : record->fields()) {
      digest = mixed(mixed(digest, digest_of(field->getName()) + context.getFieldOffset(field)),
                     tree_.is_system(*record) ? 0 : of(field->getType(), true));
    }
  }
  return digest;
}

const Value &Values::of(const ValueDecl &declaration) {
  // One that refers to itself finds this entry, still empty.
  const auto [entry, added] = known_.try_emplace(declaration.getCanonicalDecl());
  if (!added) {
    return entry->second;
  }
  Value value{of(cast<ValueDecl>(declaration.getMostRecentDecl())->getType(), true)};
  if (const auto *variable = dyn_cast<VarDecl>(&declaration)) {
    add(variable->getAnyInitializer(), value);
  } else if (const FunctionDecl *function = cast<FunctionDecl>(declaration).getDefinition()) {
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer *member : constructor->inits()) {
        add(member->getInit(), value);
      }
    }
    add(function->getBody(), value);
  }
  return entry->second = std::move(value);
}

void Values::add_reference(const ValueDecl &declaration, bool needs_object, Value &value) {
  const auto *variable = dyn_cast<VarDecl>(&declaration);
  const auto *function = dyn_cast<FunctionDecl>(&declaration);
  value.digest = mixed(value.digest, digest_of(declaration.getNameAsString()));
  if ((variable == nullptr && function == nullptr) || tree_.is_system(declaration) ||
      (variable != nullptr && (variable->hasLocalStorage() || variable->isStaticLocal()))) {
    return;
  }
  const bool is_local = !declaration.isExternallyVisible();
  if (!is_local && function != nullptr && !function->isInlined() &&
      !function->isTemplateInstantiation()) {
    value.digest = mixed(value.digest, tree_.key(function->getType()));
    return;
  }
  if (!is_local && variable != nullptr && !variable->isInline()) {
    value.digest = mixed(value.digest, tree_.key(declaration));
    return;
  }
  const Value &other = of(declaration);
  value.digest = mixed(value.digest, other.digest);
  if (!is_local || !needs_object) {
    return;
  }
  if (tree_.is_header_object(declaration)) {
    value.dependencies.insert(tree_.key(declaration));
  } else if (function != nullptr &&
             (isa<CXXMethodDecl>(function) || function->isTemplateInstantiation())) {
    // Lambdas, and members of local classes, have only the state that they refer to.
    value.dependencies.insert(other.dependencies.begin(), other.dependencies.end());
    value.fault = std::max(value.fault, other.fault);
  } else {
    value.fault = fmt::format("it refers to `{}`, which each unit has for itself",
                              declaration.getNameAsString());
  }
}

void Values::add_details(const Stmt &statement, Value &value) {
  const auto mix = [&](std::uint64_t more) { value.digest = mixed(value.digest, more); };
  if (const auto *text = dyn_cast<StringLiteral>(&statement)) {
    mix(digest_of(text->getBytes()));
  } else if (const auto *reference = dyn_cast<DeclRefExpr>(&statement)) {
    add_reference(*reference->getDecl(), reference->isNonOdrUse() == NOUR_None, value);
  } else if (const auto *member = dyn_cast<MemberExpr>(&statement)) {
    add_reference(*member->getMemberDecl(), member->isNonOdrUse() == NOUR_None, value);
    mix(of(member->getBase()
               ->IgnoreImpCasts()
               ->getType()
               ->getPointeeOrArrayElementType()
               ->getCanonicalTypeInternal(),
           true));
  } else if (const auto *construction = dyn_cast<CXXConstructExpr>(&statement)) {
    add_reference(*construction->getConstructor(), true, value);
  } else if (const auto *binary = dyn_cast<BinaryOperator>(&statement)) {
    mix(binary->getOpcode());
    mix(of(binary->getType(), false));
  } else if (const auto *unary = dyn_cast<UnaryOperator>(&statement)) {
    mix(unary->getOpcode());
  } else if (isa<ExplicitCastExpr, CXXNewExpr>(statement)) {
    mix(of(cast<Expr>(statement).getType(), false));
  } else if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(&statement)) {
    add(argument->getExpr(), value);
  } else if (const auto *initial = dyn_cast<CXXDefaultInitExpr>(&statement)) {
    add(initial->getExpr(), value);
  } else if (const auto *list = dyn_cast<InitListExpr>(&statement)) {
    add(list->getArrayFiller(), value);
  } else if (const auto *assembly = dyn_cast<GCCAsmStmt>(&statement)) {
    add(assembly->getAsmString(), value);
  } else if (const auto *jump = dyn_cast<GotoStmt>(&statement)) {
    mix(digest_of(jump->getLabel()->getName()));
  } else if (const auto *literal = dyn_cast<CompoundLiteralExpr>(&statement)) {
    if (literal->isFileScope() && literal->isGLValue() &&
        !literal->getType().isConstant(tree_.context())) {
      value.fault = "it points to a compound literal that is writable, so writes would be shared";
    }
  } else if (const auto *declarations = dyn_cast<DeclStmt>(&statement)) {
    for (const Decl *declared : declarations->decls()) {
      if (const auto *variable = dyn_cast<VarDecl>(declared)) {
        mix(of(variable->getType(), true));
        if (variable->isStaticLocal() && !is_plain_constant(tree_, *variable)) {
          value.fault = fmt::format("its static `{}` would be shared", variable->getNameAsString());
        }
      }
    }
  }
}

void Values::add(const Stmt *statement, Value &value) {
  const auto *expression = dyn_cast_or_null<Expr>(statement);
  if (const std::optional<Digest> number = expression != nullptr && !expression->getType().isNull()
                                               ? number_of(*expression, tree_.context())
                                               : std::nullopt) {
    value.digest = mixed(value.digest, *number);
    return;
  }
  if (statement == nullptr) {
    value.digest = mixed(value.digest, Stmt::NoStmtClass);
    return;
  }
  const bool is_wrapper = isa<ImplicitCastExpr, ParenExpr, FullExpr>(statement);
  add_details(*statement, value);
  for (const Stmt *child : statement->children()) {
    add(child, value);
  }
  value.digest = is_wrapper ? value.digest : mixed(value.digest, statement->getStmtClass());
}

} // namespace tare::fix
