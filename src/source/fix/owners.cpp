#include "source/fix/owners.h"

#include "source/fix/library.h"

#include <ranges>

namespace tare::fix {

using namespace clang;

std::optional<Ownership> Ownership::of(Tree &tree, QualType type) {
  Ownership ownership(tree);
  return type->isRecordType() && ownership.add_members(type, false) && !ownership.owned_.empty()
             ? std::optional(ownership)
             : std::nullopt;
}

bool Ownership::add_members(QualType written, bool is_owned) {
  const QualType type = tree_->context().getBaseElementType(written).getCanonicalType();
  if (is_owned && !owned_.insert(type.getTypePtr()).second) {
    return true;
  }
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (is_owned && type->isPointerType()) {
    return add_members(type->getPointeeType(), true);
  }
  if (record == nullptr || tree_->is_system(*record)) {
    // Nothing is known of what lies behind `void *`.
    return !type->isIncompleteType() && way_to_write(*tree_, type, true).empty() &&
           std::ranges::all_of(is_owned ? type_arguments(type) : std::vector<QualType>(),
                               [&](QualType argument) { return add_members(argument, true); });
  }
  return record->hasDefinition() && !record->hasMutableFields() &&
         std::ranges::all_of(
             record->bases(),
             [&](const CXXBaseSpecifier &base) { return add_members(base.getType(), is_owned); }) &&
         std::ranges::all_of(record->fields(), [&](const FieldDecl *field) {
           const bool is_hidden = field->getType()->isPointerType() &&
                                  !field->getType()->isFunctionPointerType() &&
                                  !field->getType()->getPointeeType().isConstQualified() &&
                                  field->getAccess() != AS_public;
           return is_hidden && !is_owned ? add_members(field->getType()->getPointeeType(), true)
                                         : add_members(field->getType(), is_owned);
         });
}

bool Ownership::owns(QualType type) const {
  return owned_.contains(tree_->context().getBaseElementType(type).getCanonicalType().getTypePtr());
}

bool Ownership::can_write_through(QualType pointer) const {
  const QualType pointee = pointer->getPointeeType();
  return !pointee.isNull() && !pointee.isConstQualified() &&
         (pointee->isVoidType() || owns(pointee));
}

bool Ownership::is_owned_place(const Expr &place) const {
  const Expr *inner = place.IgnoreParenImpCasts();
  const auto *reference = dyn_cast<DeclRefExpr>(inner);
  if (const auto *variable =
          reference != nullptr ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
      variable != nullptr && variable->hasLocalStorage() &&
      !variable->getType()->isReferenceType()) {
    return false;
  }
  const auto *member = dyn_cast<MemberExpr>(inner);
  const auto *field = member != nullptr ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  // A pointer that is stored somewhere can be written through later.
  return owns(place.getType()) || can_write_through(place.getType()) ||
         (field != nullptr && owns(tree_->context().getRecordType(field->getParent())));
}

bool Ownership::may_write(const FunctionDecl *function) {
  if (function->isNoReturn() || !entered_.insert(function->getCanonicalDecl()).second) {
    return false;
  }
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  const FunctionDecl *definition = function->getDefinition();
  if (definition == nullptr || definition->getBody() == nullptr) {
    return (!function->isTrivial() && !tree_->is_system(*function)) ||
           (method != nullptr && method->isInstance() &&
            can_write_through(method->getThisType())) ||
           std::ranges::any_of(function->parameters(), [&](const ParmVarDecl *parameter) {
             return can_write_through(parameter->getType());
           });
  }
  const auto *constructor = dyn_cast<CXXConstructorDecl>(definition);
  return may_write(definition->getBody()) ||
         (constructor != nullptr &&
          std::ranges::any_of(constructor->inits(), [&](const CXXCtorInitializer *member) {
            return can_write_through(member->getInit()->getType()) || may_write(member->getInit());
          }));
}

bool Ownership::may_write(const Stmt *statement) {
  if (statement == nullptr) {
    return false;
  }
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  const auto *unary = dyn_cast<UnaryOperator>(statement);
  const auto *conversion = dyn_cast<CastExpr>(statement);
  const std::optional<Call> call = Call::of(*statement);
  if (conversion != nullptr && conversion->getCastKind() == CK_BitCast &&
      can_write_through(conversion->getSubExpr()->getType()) &&
      !conversion->getType()->getPointeeType().isConstQualified()) {
    // Under its new type it is owned too.
    owned_.insert(conversion->getType()->getPointeeType().getCanonicalType().getTypePtr());
  }
  return isa<AsmStmt, CXXDeleteExpr, CXXNewExpr, AtomicExpr>(statement) ||
         (binary != nullptr && binary->isAssignmentOp() && is_owned_place(*binary->getLHS())) ||
         (unary != nullptr && unary->isIncrementDecrementOp() &&
          is_owned_place(*unary->getSubExpr())) ||
         (call && (call->callee == nullptr || call->is_virtual || may_write(call->callee))) ||
         std::ranges::any_of(statement->children(),
                             [&](const Stmt *child) { return may_write(child); });
}

bool Ownership::only_reads(Parents parents) {
  const auto outer = std::ranges::find_if(std::views::reverse(parents), [](Parent parent) {
    return !isa_and_nonnull<ImplicitCastExpr, ParenExpr, MemberExpr>(
        parent.dyn_cast<const Stmt *>());
  });
  const auto *use = outer == parents.rend()
                        ? nullptr
                        : dyn_cast_or_null<CallExpr>(outer->dyn_cast<const Stmt *>());
  const std::optional<Call> call = use != nullptr ? Call::of(*use) : std::nullopt;
  if (!call || call->callee == nullptr || call->object == nullptr || call->is_virtual ||
      std::ranges::find(call->arguments, outer == parents.rbegin()
                                             ? nullptr
                                             : (outer - 1)->dyn_cast<const Stmt *>()) !=
          call->arguments.end() ||
      !isa<DeclRefExpr>(call->object->IgnoreParenImpCasts()) ||
      !way_to_write(*tree_, call->callee->getReturnType(), true).empty() ||
      // The addresses in an iterator of its own would not be followed.
      (use->isPRValue() && use->getType()->isRecordType() && !is_value_class(use->getType()))) {
    return false;
  }
  // A cast can add a type that code seen earlier writes.
  for (std::size_t known = 0; std::exchange(known, owned_.size()) != owned_.size();) {
    entered_.clear();
    if (may_write(call->callee)) {
      return false;
    }
  }
  return true;
}

} // namespace tare::fix
