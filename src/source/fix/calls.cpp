// A call through a pointer may reach any function of that signature whose address is taken, and a
// virtual call any overrider.
#include "source/fix/calls.h"

#include "base/sorted.h"
#include "source/fix/library.h"
#include "source/fix/syntax.h"

#include <clang/AST/Attr.h>
#include <fmt/core.h>

namespace tare::fix {
namespace {

using namespace clang;

/// The declarations that a virtual function overrides in the end, or else itself.
std::vector<const CXXMethodDecl *> roots_of(const CXXMethodDecl &method) {
  std::vector<const CXXMethodDecl *> roots;
  for (const CXXMethodDecl *base : method.overridden_methods()) {
    append(roots, roots_of(*base));
  }
  return roots.empty() ? std::vector{&method} : roots;
}

/// Stands for all overriders of a class's functions, which a library's own code may call.
Key overriders_of(llvm::StringRef record) {
  // A stream does its work through its buffer.
  return mixed(digest_of(record == "basic_streambuf" ? "ios_base" : record), 0);
}

Key virtual_name(const CXXMethodDecl &root) {
  return mixed(overriders_of(root.getParent()->getName()), digest_of(root.getNameAsString()));
}

bool is_polymorphic(const CXXRecordDecl *record) {
  return record != nullptr && record->hasDefinition() && record->isPolymorphic();
}

} // namespace

Key CallNotes::signature_of(QualType function, bool is_member) {
  Key key = digest_of(is_member ? "member" : "function");
  if (const auto *prototype = function.isNull() ? nullptr : function->getAs<FunctionProtoType>()) {
    for (const QualType parameter : prototype->param_types()) {
      key = mixed(key, tree_.key(parameter));
    }
  }
  return key;
}

void CallNotes::enter(const FunctionDecl &function) {
  owner_ = tree_.key(function);
  in_project_ = !tree_.is_system(function);
  in_variable_ = false;
  place_ = function.getLocation();
  parents_ = {};
  calls_.defined.insert(owner_);
  if (function.hasAttr<ConstructorAttr>() || function.hasAttr<DestructorAttr>()) {
    note(calls_.starters, owner_, {tree_.spot(place_), function.getNameAsString()});
  }
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  if (method == nullptr) {
    return;
  }
  const CXXRecordDecl &record = *method->getParent();
  for (const CXXMethodDecl *root :
       method->isVirtual() ? roots_of(*method) : std::vector<const CXXMethodDecl *>()) {
    calls_.indirect.emplace_back(virtual_name(*root), owner_);
    calls_.indirect.emplace_back(overriders_of(root->getParent()->getName()), owner_);
  }
  if (method->isLambdaStaticInvoker()) {
    for (const FunctionDecl *body : bodies_of(record)) {
      call(*body);
    }
  } else if (isa<CXXDestructorDecl>(method)) {
    for (const FieldDecl *field : record.fields()) {
      destroy(field->getType());
    }
    for (const CXXBaseSpecifier &base : record.bases()) {
      destroy(base.getType());
    }
  } else if (isa<CXXConstructorDecl>(method)) {
    for (const CXXMethodDecl *other : record.methods()) {
      if (other->isVirtual()) {
        on_reached_(*other);
      }
    }
  }
}

void CallNotes::enter(const VarDecl &variable) {
  owner_ = tree_.key(variable);
  in_project_ = in_variable_ = true;
  place_ = variable.getLocation();
  parents_ = {};
  destroy(variable.getType());
  if (is_constructed(variable)) {
    note(calls_.starters, owner_, {tree_.spot(place_), variable.getQualifiedNameAsString()});
  }
}

void CallNotes::note_effect(const std::string &what) {
  // What throws at start-up ends the program, however many copies there are.
  if (in_project_ && !calls_.effects.contains(owner_) &&
      std::ranges::none_of(parents_, [](Parent parent) {
        return isa_and_nonnull<CXXThrowExpr>(parent.dyn_cast<const Stmt *>());
      })) {
    calls_.effects[owner_] = {tree_.spot(place_), what};
  }
}

void CallNotes::destroy(QualType type) {
  const CXXRecordDecl *record =
      type.isNull() ? nullptr : type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !record->hasTrivialDestructor() &&
      record->getDestructor() != nullptr) {
    call(*record->getDestructor());
  }
}

void CallNotes::call(const FunctionDecl &callee) {
  if (callee.isTrivial() || callee.isDependentContext() || callee.isInvalidDecl()) {
    return;
  }
  const Key key = tree_.key(callee);
  const bool is_system = tree_.is_system(callee);
  calls_.direct.emplace_back(owner_, key);
  if (in_project_ && is_system && !calls_.effects.contains(owner_) && !is_harmless(tree_, callee)) {
    note_effect(fmt::format("calls `{}`", callee.getQualifiedNameAsString()));
  }
  if (!seen_.insert(callee.getCanonicalDecl()).second) {
    return;
  }
  on_reached_(callee);
  const auto *method = dyn_cast<CXXMethodDecl>(&callee);
  if (!is_system && !callee.isDefined() && !callee.isPureVirtual()) {
    calls_.unseen[key] = {tree_.spot(callee.getLocation()), callee.getQualifiedNameAsString()};
  } else if (is_system && callee.getBody() == nullptr) {
    call_back(key, method != nullptr ? method->getParent() : nullptr);
    if (callee.getNameAsString() == "_M_start_thread") {
      calls_.indirect.emplace_back(key, overriders_of("_State"));
    }
    for (const ParmVarDecl *parameter : callee.parameters()) {
      call_back(key, parameter->getType()->getPointeeCXXRecordDecl());
      if (parameter->getType()->isFunctionPointerType()) {
        calls_.indirect.emplace_back(key, signature_of(parameter->getType()->getPointeeType()));
      }
    }
  }
}

void CallNotes::call_back(Key caller, const CXXRecordDecl *record) {
  if (is_polymorphic(record)) {
    calls_.indirect.emplace_back(caller, overriders_of(record->getName()));
    for (const CXXBaseSpecifier &base : record->bases()) {
      call_back(caller, base.getType()->getAsCXXRecordDecl());
    }
  }
}

void CallNotes::visit_call(const Call &made, const Expr &expression) {
  const auto *written = dyn_cast<CallExpr>(&expression);
  if (written != nullptr) {
    callees_.insert(written->getCallee()->IgnoreParenImpCasts());
  }
  if (made.callee != nullptr) {
    call(*made.callee);
  }
  if (made.is_virtual) {
    calls_.indirect.emplace_back(
        owner_, virtual_name(*roots_of(cast<CXXMethodDecl>(*made.callee)).front()));
    note_effect("makes a virtual call");
  } else if (made.callee == nullptr && !isa<CXXPseudoDestructorExpr>(written->getCallee())) {
    const QualType type = written->getCallee()->getType();
    const bool is_member = type->isSpecificPlaceholderType(BuiltinType::BoundMember);
    calls_.indirect.emplace_back(
        owner_, signature_of(is_member ? Expr::findBoundMemberType(written->getCallee())
                                       : type->getPointeeType(),
                             is_member));
    note_effect("calls through a pointer");
  }
}

void CallNotes::mention(const ValueDecl &named, const Expr &expression) {
  if (const auto *function = dyn_cast<FunctionDecl>(&named);
      function != nullptr && !is_callee(expression) && !function->isDependentContext()) {
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    calls_.indirect.emplace_back(
        signature_of(function->getType(), method != nullptr && method->isInstance()),
        method != nullptr && method->isVirtual() ? virtual_name(*roots_of(*method).front())
                                                 : tree_.key(*function));
    on_reached_(*function);
    if (!tree_.is_system(*function) && !function->isDefined() && !function->isPureVirtual()) {
      calls_.unseen[tree_.key(*function)] = {tree_.spot(function->getLocation()),
                                             function->getQualifiedNameAsString()};
    }
  }
  const auto *variable = dyn_cast<VarDecl>(&named);
  if (variable == nullptr || variable->hasLocalStorage() || !in_project_) {
    return;
  }
  calls_.direct.emplace_back(owner_, tree_.key(*variable));
  // Another header object is judged by itself. An initialiser out of sight may not have run yet.
  const bool is_settled =
      (in_variable_ && tree_.is_header_object(*variable)) ||
      (variable->getType().isConstant(tree_.context()) &&
       (variable->getAnyInitializer() != nullptr || tree_.is_system(*variable)) &&
       !is_constructed(*variable) && way_to_write(tree_, variable->getType(), true).empty());
  if (!is_settled) {
    note_effect(fmt::format("uses `{}`", variable->getQualifiedNameAsString()));
  }
}

void CallNotes::visit(const Stmt &statement, Parents parents) {
  const auto *expression = dyn_cast<Expr>(&statement);
  const auto *conversion = dyn_cast<CastExpr>(&statement);
  place_ = in_project_ && expression != nullptr ? expression->getExprLoc() : place_;
  parents_ = parents;
  if (const std::optional<Call> made = Call::of(statement)) {
    visit_call(*made, *expression);
  } else if (const auto *reference = dyn_cast<DeclRefExpr>(&statement)) {
    if (reference->isNonOdrUse() == NOUR_None) {
      mention(*reference->getDecl(), *reference);
    }
  } else if (const auto *member = dyn_cast<MemberExpr>(&statement)) {
    if (member->isNonOdrUse() == NOUR_None) {
      mention(*member->getMemberDecl(), *member);
    }
  } else if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(&statement)) {
    destroy(temporary->getType());
  } else if (const auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(&statement)) {
    call(*inherited->getConstructor());
  } else if (const auto *allocation = dyn_cast<CXXNewExpr>(&statement)) {
    if (allocation->getOperatorNew() != nullptr) {
      call(*allocation->getOperatorNew());
    }
  } else if (const auto *deletion = dyn_cast<CXXDeleteExpr>(&statement)) {
    destroy(deletion->getDestroyedType());
    if (const CXXRecordDecl *record = deletion->getArgument()->getType()->getPointeeCXXRecordDecl();
        is_polymorphic(record) && record->getDestructor() != nullptr) {
      calls_.indirect.emplace_back(owner_,
                                   virtual_name(*roots_of(*record->getDestructor()).front()));
      note_effect("makes a virtual call");
    }
  } else if (conversion != nullptr && conversion->getCastKind() == CK_BitCast &&
             conversion->getType()->isFunctionPointerType()) {
    calls_.indirect.emplace_back(
        signature_of(conversion->getType()->getPointeeType()),
        signature_of(conversion->getSubExpr()->getType()->getPointeeType()));
  } else if (isa<AsmStmt>(statement) ||
             (conversion != nullptr && conversion->getCastKind() == CK_IntegralToPointer)) {
    note_effect(conversion != nullptr ? "makes an address from a number" : "has assembly");
  }
  parents_ = {};
}

} // namespace tare::fix
