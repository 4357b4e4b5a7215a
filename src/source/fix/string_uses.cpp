// A use is left alone only where the same operation is known to follow from the new type. Elsewhere
// it gets a temporary `std::string`, if nothing can outlive that. Any other use rules the type out.
#include "source/fix/string_uses.h"

#include "source/fix/cells.h"
#include "source/fix/library.h"

#include <clang/AST/StmtCXX.h>

namespace tare::fix {

using namespace clang;

class StringUses::Context {
public:
  Context(StringUses &owner, const DeclRefExpr &reference, Parents parents,
          const FunctionDecl *function)
      : owner_(owner), tree_(owner.tree_), operand_(&reference), top_(&reference),
        parents_(parents), function_(function) {}

  Use run() {
    climb();
    if (operand_->getType()->isArrayType() && !enter_element()) {
      return counts_elements() ? Use{Adaptation(), Adaptation()} : Use();
    }
    // Both branches must have one type, so only a temporary will do.
    for (const auto *choice = parent<ConditionalOperator>(); choice != nullptr;
         choice = parent<ConditionalOperator>()) {
      in_branch_ = true;
      step_out();
    }
    const Expr *outer = parent<Expr>();
    if (const auto *member = parent<MemberExpr>()) {
      return member_call(*member);
    }
    if (const auto *range = declaration<VarDecl>();
        range != nullptr && range->isImplicit() && !range->isInitCapture() && !in_branch_) {
      return {Adaptation(), std::nullopt};
    }
    const std::optional<Call> call = outer != nullptr ? Call::of(*outer) : std::nullopt;
    if (!call || call->callee == nullptr) {
      return {};
    }
    if (call->object == top_) {
      return subscript();
    }
    const auto *construction = dyn_cast<CXXConstructExpr>(outer);
    if (construction != nullptr && is_string(outer->getType()) && call->arguments.size() == 1) {
      return copy(*construction);
    }
    return tree_.is_system(*call->callee) ? library_call(*call, *outer) : project_call(*call);
  }

private:
  template <class Node> [[nodiscard]] const Node *parent() const {
    return parents_.empty() ? nullptr
                            : dyn_cast_or_null<Node>(parents_.back().dyn_cast<const Stmt *>());
  }
  template <class Node> [[nodiscard]] const Node *declaration() const {
    return parents_.empty() ? nullptr
                            : dyn_cast_or_null<Node>(parents_.back().dyn_cast<const Decl *>());
  }

  void climb() {
    while (const auto *outer = parent<Expr>()) {
      if (!isa<ParenExpr, ImplicitCastExpr, FullExpr, MaterializeTemporaryExpr,
               CXXBindTemporaryExpr>(outer)) {
        return;
      }
      top_ = outer;
      parents_ = parents_.first(parents_.size() - 1);
    }
  }
  void step_out() {
    top_ = parent<Expr>();
    parents_ = parents_.first(parents_.size() - 1);
    climb();
  }

  bool enter_element() {
    const auto *element = parent<ArraySubscriptExpr>();
    if (element == nullptr || (step_out(), parent<UnaryExprOrTypeTraitExpr>() != nullptr)) {
      return false;
    }
    operand_ = element;
    return true;
  }

  /// `std::size(names)`, or either side of `sizeof names / sizeof names[0]`.
  bool counts_elements() {
    if (const auto *call = parent<CallExpr>();
        call != nullptr && call->getDirectCallee() != nullptr) {
      return call->getDirectCallee()->isInStdNamespace() &&
             is_any(call->getDirectCallee()->getNameAsString(), {"size", "ssize"});
    }
    if (const auto *first = parent<UnaryOperator>();
        first != nullptr && first->getOpcode() == UO_Deref) {
      step_out();
    }
    if (parent<UnaryExprOrTypeTraitExpr>() == nullptr) {
      return false;
    }
    step_out();
    const auto *division = parent<BinaryOperator>();
    const auto measured = [&](const Expr *side) {
      const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(side->IgnoreParenImpCasts());
      const Expr *inner = size == nullptr || size->isArgumentType()
                              ? nullptr
                              : size->getArgumentExpr()->IgnoreParens();
      while (inner != nullptr && isa<ArraySubscriptExpr, UnaryOperator>(inner)) {
        inner = cast<Expr>(*inner->child_begin())->IgnoreParenImpCasts();
      }
      return inner == nullptr ? nullptr : inner->getReferencedDeclOfCallee();
    };
    return division != nullptr && division->getOpcode() == BO_Div &&
           measured(division->getLHS()) == measured(division->getRHS());
  }

  [[nodiscard]] std::optional<Adaptation> edited(Span bytes, std::string text) const {
    return bytes.end == 0 || in_branch_ ? std::nullopt
                                        : std::optional(Adaptation{{{bytes, std::move(text)}}});
  }

  /// Braces, since parentheses could turn a definition into a function's declaration.
  [[nodiscard]] std::optional<Adaptation> temporary(bool is_extra = true) const {
    const Span bytes = tree_.span(operand_->getSourceRange());
    const bool has_braces = tree_.context().getLangOpts().CPlusPlus11;
    if (bytes.empty()) {
      return std::nullopt;
    }
    return Adaptation{
        {{{bytes.begin, bytes.begin}, has_braces ? "std::string{" : "static_cast<std::string>("},
         {{bytes.end, bytes.end}, has_braces ? "}" : ")"}},
        is_extra};
  }

  [[nodiscard]] Use either(bool view_fits, bool pointer_fits,
                           const std::optional<Adaptation> &otherwise) const {
    return {view_fits && !in_branch_ ? Adaptation() : otherwise,
            pointer_fits && !in_branch_ ? Adaptation() : otherwise};
  }

  Use member_call(const MemberExpr &member) {
    step_out();
    const auto *call = parent<CXXMemberCallExpr>();
    if (call == nullptr) {
      return {};
    }
    const std::string name = member.getMemberDecl()->getNameAsString();
    if (is_any(name, {"c_str", "data"})) {
      const bool is_written = !tree_.span(call->getSourceRange()).empty();
      return {name == "data" && !in_branch_ ? Adaptation()
                                            : edited(tree_.span(member.getMemberLoc()), "data"),
              edited(is_written ? tree_.span({member.getOperatorLoc(), call->getEndLoc()}) : Span(),
                     "")};
    }
    if (isa<CXXConversionDecl>(member.getMemberDecl())) {
      // To `std::string_view`. A pointer could find another overload.
      return either(true, false, std::nullopt);
    }
    const bool view_has_it =
        name.starts_with("find") ||
        is_any(name, {"size", "length", "empty", "at", "front", "back", "rfind", "compare",
                      "starts_with", "ends_with", "contains", "copy"});
    return either(view_has_it, false,
                  holds_address(tree_, call->getCallReturnType(tree_.context())) ||
                          is_any(name, {"capacity", "max_size"})
                      ? std::nullopt
                      : temporary());
  }

  /// A view has no element for the terminator.
  [[nodiscard]] Use subscript() const {
    const Index end = tree_.span(operand_->getSourceRange()).end;
    return {edited({end, end}, ".data()"), either(false, true, std::nullopt).as_pointer};
  }

  static bool has_plain_type(const DeclaratorDecl &declared) {
    const TypeSourceInfo *written = declared.getTypeSourceInfo();
    return written != nullptr && is_string(declared.getType()) &&
           written->getType()->getContainedDeducedType() == nullptr;
  }

  Use copy(const CXXConstructExpr &construction) {
    const bool is_direct = construction.getParenOrBraceRange().isValid();
    step_out();
    const auto *declared = declaration<DeclaratorDecl>();
    if (parent<CXXFunctionalCastExpr>() != nullptr || isa<CXXTemporaryObjectExpr>(construction)) {
      return either(true, true, temporary(false));
    }
    if (declared != nullptr && has_plain_type(*declared) && !isa<ParmVarDecl>(declared)) {
      return either(is_direct, true, temporary(false));
    }
    const auto *outer = parent<CallExpr>();
    const bool converts =
        parent<ReturnStmt>() != nullptr
            ? function_ != nullptr && is_string(function_->getReturnType()) &&
                  function_->getDeclaredReturnType()->getContainedDeducedType() == nullptr
            : outer != nullptr && outer->getDirectCallee() != nullptr &&
                  is_only_choice(*outer->getDirectCallee());
    return either(false, converts, temporary(false));
  }

  bool is_only_choice(const FunctionDecl &callee) {
    return callee.getIdentifier() != nullptr && callee.getPrimaryTemplate() == nullptr &&
           !tree_.is_system(callee) && owner_.overloads_of(callee).all.size() == 1;
  }

  [[nodiscard]] static std::size_t position_of(const Call &call, const Expr *argument) {
    return std::ranges::find(call.arguments, argument) - call.arguments.begin();
  }

  Use project_call(const Call &call) {
    const std::size_t position = position_of(call, top_);
    if (position >= call.callee->getNumParams() ||
        owner_.overloads_of(*call.callee).prefers_temporaries) {
      return {};
    }
    Use use = either(false, false, temporary());
    if (!in_branch_ && is_only_choice(*call.callee)) {
      use.as_pointer = Adaptation{{}, true};
    }
    use.parameters = {parameter_cell(tree_, call, position)};
    return use;
  }

  /// Another header string may get a new type too, and two pointers would be compared as such.
  bool may_change(const Expr &other) {
    const Expr *inner = other.IgnoreParenImpCasts();
    const auto *element = dyn_cast<ArraySubscriptExpr>(inner);
    const auto *reference = dyn_cast<DeclRefExpr>(
        element != nullptr ? element->getBase()->IgnoreParenImpCasts() : inner);
    return reference != nullptr && tree_.is_header_object(*reference->getDecl());
  }

  /// Whether a reference to the string may outlive the call, in its result or in its object.
  bool may_keep(const Call &call, const Expr &outer) {
    const bool gives_reference = (outer.isGLValue() && outer.getType().isConstQualified()) ||
                                 holds_address(tree_, outer.getType());
    if (call.object == nullptr) {
      return gives_reference && may_come_from(call, *top_, outer);
    }
    // What a container returns is its own.
    const QualType owner = call.object->IgnoreParenImpCasts()->getType();
    return holds_address(tree_, owner) || (gives_reference && !is_value_class(owner));
  }

  Use library_call(const Call &call, const Expr &outer) {
    const std::optional<Adaptation> otherwise = may_keep(call, outer) ? std::nullopt : temporary();
    const OverloadedOperatorKind kind = call.callee->getOverloadedOperator();
    if (call.object != nullptr && is_string(call.object->IgnoreParenImpCasts()->getType())) {
      const std::string name = call.callee->getNameAsString();
      const bool searches = name.starts_with("find") || name == "rfind";
      // With further arguments, a pointer's overloads take them for other things.
      const bool fits =
          searches || (call.arguments.size() == 1 &&
                       is_any(name, {"operator=", "operator+=", "append", "assign", "compare"}));
      return either(fits, fits, otherwise);
    }
    if (call.object != nullptr || call.arguments.size() != 2 || !isa<CXXOperatorCallExpr>(outer)) {
      Use use = either(false, false, otherwise);
      for (const ValueDecl *receiver : receivers_of(tree_, call)) {
        use.parameters.insert(cell_of(tree_, *receiver));
      }
      return use;
    }
    const bool is_left = position_of(call, top_) == 0;
    const Expr &other = *call.arguments[is_left ? 1 : 0];
    const QualType other_type = other.IgnoreParenImpCasts()->getType();
    if (kind == OO_LessLess) {
      // The project's own stream may have an overload for pointers.
      const CXXRecordDecl *stream = other_type->getAsCXXRecordDecl();
      const bool fits = !is_left && stream != nullptr && tree_.is_system(*stream);
      return either(fits, fits, otherwise);
    }
    const bool compares = cast<CXXOperatorCallExpr>(outer).isComparisonOp();
    const bool meets_string = is_string(other_type) && !(is_left && may_change(other));
    // A view on the left of a pointer compares by contents, too.
    return either(compares, (compares || kind == OO_Plus) && meets_string, otherwise);
  }

  StringUses &owner_;
  Tree &tree_;
  const Expr *operand_; ///< The string: the name, or an element of the array.
  const Expr *top_;     ///< The outermost expression that has been climbed to.
  Parents parents_;
  const FunctionDecl *function_;
  bool in_branch_ = false;
};

const StringUses::Overloads &StringUses::overloads_of(const FunctionDecl &function) {
  if (!overloads_) {
    // Any function of the name might be found, through a base or an argument's namespace.
    auto &census = overloads_.emplace();
    tree_.for_each_declaration(
        *tree_.context().getTranslationUnitDecl(), true, [&](const Decl &each) {
          const FunctionDecl *found = each.getAsFunction();
          if (found == nullptr || found->getPrimaryTemplate() != nullptr) {
            return;
          }
          Overloads &overloads = census[found->getDeclName()];
          overloads.all.insert(found->getCanonicalDecl());
          for (const ParmVarDecl *parameter : found->parameters()) {
            const QualType type = parameter->getType().getNonPackExpansionType();
            overloads.prefers_temporaries |=
                type->isRValueReferenceType() && !tree_.is_system(*found) &&
                (type->isDependentType() || is_string(type.getNonReferenceType()));
          }
        });
  }
  Overloads &overloads = (*overloads_)[function.getDeclName()];
  // A lambda or a local class is in no scope that was searched.
  overloads.prefers_temporaries |=
      overloads.all.empty() && function.getPrimaryTemplate() != nullptr;
  return overloads;
}

Use StringUses::adapt(const DeclRefExpr &reference, Parents parents, const FunctionDecl *function) {
  return Context(*this, reference, parents, function).run();
}

} // namespace tare::fix
