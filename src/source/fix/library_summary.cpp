#include "source/fix/library_summary.h"

#include "base/sorted.h"
#include "source/fix/library.h"
#include "source/fix/pointer_types.h"
#include "source/fix/trusted_functions.h"

namespace tare::fix {
namespace {

using namespace clang;
using Kind = AddressUse::Kind;

void add_use(LibrarySummary &summary, AddressUse use) {
  if (!llvm::is_contained(summary.uses, use)) {
    summary.uses.push_back(use);
  }
}

/// Ignores a conversion of `operand` to `void *`, which would match every address.
const Type *get_operand_target(const Expr &operand) {
  const QualType original = operand.IgnoreParenCasts()->getType();
  const bool is_erased = operand.getType()->isVoidPointerType() && original->isPointerType();
  return get_target_type(is_erased ? original : operand.getType()).getTypePtr();
}

bool is_null_pointer(const Expr &operand, ASTContext &context) {
  return operand.IgnoreParenCasts()->isNullPointerConstant(
             context, Expr::NPC_ValueDependentIsNotNull) != Expr::NPCK_NotNull;
}

/// A header object is a constant or a function, so no other pointer can hold its address.
bool may_point_to_constant(QualType type) {
  const QualType pointee = type->getPointeeType();
  return !pointee.isNull() && (pointee.isConstQualified() || pointee->isFunctionType());
}

/// A string compares pointers only to detect overlap with its own buffer.
bool is_string_member(const FunctionDecl &function) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  return method != nullptr &&
         is_character_sequence(QualType(method->getParent()->getTypeForDecl(), 0));
}

} // namespace

void LibrarySummaries::add_callee(const FunctionDecl &callee, BodySummary &body) {
  if (callee.isTrivial() || callee.isDependentContext() || callee.isInvalidDecl()) {
    return;
  }
  (is_summarized(tree_, callee) ? body.callees : body.summary.callbacks).push_back(&callee);
}

void LibrarySummaries::add_byte_read(QualType type, BodySummary &body) {
  for (const StoredAddress &stored : find_stored_addresses(tree_, type)) {
    add_use(body.summary, {Kind::Comparison, get_target_type(stored.type).getTypePtr()});
  }
}

void LibrarySummaries::visit_call(const Call &call, const Expr &expression, BodySummary &body) {
  const auto *written = dyn_cast<CallExpr>(&expression);
  if (call.callee == nullptr) {
    if (!isa<CXXPseudoDestructorExpr>(written->getCallee()->IgnoreParens())) {
      body.summary.indirect_calls.push_back(written);
    }
    return;
  }
  add_callee(*call.callee, body);
  if (is_iterator_comparison(expression)) {
    add_use(body.summary, {Kind::Comparison, get_operand_target(*written->getArg(1))});
  }
  if (!is_summarized(tree_, *call.callee) || call.callee->getBody() != nullptr ||
      ignores_pointee_bytes(*call.callee)) {
    return;
  }
  const bool is_trusted = is_trusted_function(*call.callee);
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const Expr &argument = *call.arguments[index];
    const bool is_named = index < call.callee->getNumParams();
    const QualType type =
        is_named ? call.callee->getParamDecl(index)->getType() : argument.getType();
    if (is_trusted && is_named) {
      add_byte_read(QualType(get_operand_target(argument), 0), body);
    } else if (may_point_to_constant(type) &&
               (!is_named || !is_trusted_parameter(*call.callee, type))) {
      add_use(body.summary, {Kind::UntrustedCall, get_operand_target(argument), call.callee});
    }
  }
}

void LibrarySummaries::visit_statement(const Stmt *statement, BodySummary &body) {
  if (statement == nullptr ||
      isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, LambdaExpr>(statement)) {
    return;
  }
  const Stmt *callee_name = nullptr;
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  const auto *conversion = dyn_cast<CastExpr>(statement);
  if (const std::optional<Call> call = Call::of(*statement)) {
    visit_call(*call, *cast<Expr>(statement), body);
    if (const auto *written = dyn_cast<CallExpr>(statement);
        written != nullptr && isa<DeclRefExpr>(written->getCallee()->IgnoreParenImpCasts())) {
      callee_name = written->getCallee();
    }
  } else if (binary != nullptr && (binary->isComparisonOp() || binary->getOpcode() == BO_Sub) &&
             binary->getRHS()->getType()->isPointerType() &&
             !is_null_pointer(*binary->getLHS(), tree_.context()) &&
             !is_null_pointer(*binary->getRHS(), tree_.context())) {
    add_use(body.summary, {Kind::Comparison, get_operand_target(*binary->getLHS())});
    add_use(body.summary, {Kind::Comparison, get_operand_target(*binary->getRHS())});
  } else if (conversion != nullptr && conversion->getCastKind() == CK_PointerToIntegral) {
    add_use(body.summary, {Kind::IntegerConversion, get_operand_target(*conversion->getSubExpr())});
  } else if (isa<BuiltinBitCastExpr>(statement)) {
    add_byte_read(conversion->getSubExpr()->getType(), body);
  } else if (const auto *atomic = dyn_cast<AtomicExpr>(statement);
             atomic != nullptr && atomic->isCmpXChg()) {
    add_byte_read(atomic->getValueType(), body);
  } else if (const auto *reference = dyn_cast<DeclRefExpr>(statement);
             reference != nullptr && isa<FunctionDecl>(reference->getDecl())) {
    body.summary.thunks.push_back(cast<FunctionDecl>(reference->getDecl()));
    add_callee(*body.summary.thunks.back(), body);
  } else if (const auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) {
    add_callee(*inherited->getConstructor(), body);
  }
  for (const Stmt *child : statement->children()) {
    if (child != callee_name) {
      visit_statement(child, body);
    }
  }
}

const LibrarySummaries::BodySummary &
LibrarySummaries::get_body_summary(const FunctionDecl &function) {
  const auto [entry, added] = bodies_.try_emplace(function.getCanonicalDecl());
  BodySummary &body = entry->second;
  const FunctionDecl *definition = function.getDefinition();
  if (!added || definition == nullptr || is_string_member(function)) {
    return body;
  }
  visit_statement(definition->getBody(), body);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition)) {
    for (const CXXCtorInitializer *initializer : constructor->inits()) {
      visit_statement(initializer->getInit(), body);
    }
    // These run later without a call that names them, as a deleter or a thread's function does.
    for (const CXXMethodDecl *method : constructor->getParent()->methods()) {
      if (method->isVirtual() || isa<CXXDestructorDecl>(method)) {
        add_callee(*method, body);
      }
    }
  }
  return body;
}

const LibrarySummary &LibrarySummaries::get_summary(const FunctionDecl &function) {
  const auto [entry, added] = summaries_.try_emplace(function.getCanonicalDecl());
  LibrarySummary &summary = entry->second;
  if (!added) {
    return summary;
  }
  llvm::DenseSet<const FunctionDecl *> visited;
  SmallVector<const FunctionDecl *> pending{&function};
  while (!pending.empty()) {
    const FunctionDecl *next = pending.pop_back_val();
    if (!visited.insert(next->getCanonicalDecl()).second) {
      continue;
    }
    const BodySummary &body = get_body_summary(*next);
    for (const AddressUse &use : body.summary.uses) {
      add_use(summary, use);
    }
    append(summary.callbacks, body.summary.callbacks);
    append(summary.indirect_calls, body.summary.indirect_calls);
    append(summary.thunks, body.summary.thunks);
    pending.append(body.callees.begin(), body.callees.end());
  }
  sort_unique(summary.callbacks);
  sort_unique(summary.thunks);
  return summary;
}

} // namespace tare::fix
