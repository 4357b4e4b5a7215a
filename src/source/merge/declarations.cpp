// Walks Clang's tree, to list the declarations and bind each name among the tokens to an entity.
#include "base/sorted.h"
#include "source/merge/entity_table.h"

#include <clang/AST/Attr.h>
#include <clang/AST/RecursiveASTVisitor.h>

namespace tare::merge {
namespace {

using namespace clang;
using clang::SourceLocation;
using merge::Token;

class Binder : public RecursiveASTVisitor<Binder> {
public:
  Binder(ASTContext &context, const TokenIndexes &indexes, UnitFacts &facts)
      : context_(context), facts_(facts), table_(context, indexes, facts) {}

  void run() {
    for (Decl *declaration : context_.getTranslationUnitDecl()->decls()) {
      if (table_.token_at(declaration->getLocation()) != none) {
        TraverseDecl(declaration);
      } else if (!declaration->isImplicit()) {
        table_.note_system_names(declaration);
      }
    }
    table_.describe_all();
    sort_by(facts_.declarations, &Declaration::name);
  }

  bool VisitNamedDecl(NamedDecl *declaration) {
    const Index name = table_.token_at(declaration->getLocation());
    if (name == none || declaration->isImplicit()) {
      return true;
    }
    if (const auto *tag = dyn_cast<TagDecl>(declaration);
        tag != nullptr && tag->isThisDeclarationADefinition()) {
      facts_.layouts[table_.token_at(tag->getBraceRange().getBegin())] =
          table_.layout_of(*tag, true);
    }
    const Index entity = declaration->getIdentifier() != nullptr
                             ? bind(declaration->getLocation(), declaration)
                             : table_.entity_of(declaration);
    if (entity != none && facts_.entities[entity].kind != Kind::OldParameter) {
      declare(*declaration, entity, name);
    }
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable != nullptr && variable->isStaticLocal()) {
      if (const auto *function =
              dyn_cast_or_null<FunctionDecl>(variable->getParentFunctionOrMethod())) {
        facts_.entities[table_.entity_of(function)].has_identity = true;
      }
    }
    return true;
  }

  bool VisitCallExpr(CallExpr *call) {
    const auto *callee = dyn_cast<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts());
    callees_.insert(callee);
    if (callee != nullptr && isa<FunctionDecl>(callee->getDecl()) &&
        callee->getType()->isFunctionNoProtoType()) {
      std::string passed;
      for (const Expr *argument : call->arguments()) {
        passed += table_.passing_of(argument->getType());
      }
      facts_.entities[table_.entity_of(callee->getDecl())].calls.insert(passed);
    }
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *reference) {
    if (const Index entity = bind(reference->getLocation(), reference->getDecl());
        entity != none && !callees_.contains(reference)) {
      facts_.entities[entity].has_identity = true;
    }
    return true;
  }
  bool VisitPredefinedExpr(PredefinedExpr *name) {
    if (name->getIdentKind() == PredefinedIdentKind::PrettyFunction && function_ != none &&
        name->getFunctionName() != nullptr) {
      facts_.entities[function_].pretty_name = name->getFunctionName()->getString();
    }
    return true;
  }
  bool VisitTypedefTypeLoc(TypedefTypeLoc type) {
    return bind(type.getNameLoc(), type.getTypedefNameDecl()), true;
  }
  bool VisitTagTypeLoc(TagTypeLoc type) { return bind(type.getNameLoc(), type.getDecl()), true; }
  bool VisitMemberExpr(MemberExpr *member) {
    return bind(member->getMemberLoc(), member->getMemberDecl()), true;
  }
  bool VisitLabelStmt(LabelStmt *label) {
    return bind(label->getIdentLoc(), label->getDecl()), true;
  }
  bool VisitGotoStmt(GotoStmt *jump) { return bind(jump->getLabelLoc(), jump->getLabel()), true; }
  bool VisitAddrLabelExpr(AddrLabelExpr *address) {
    return bind(address->getLabelLoc(), address->getLabel()), true;
  }

  bool VisitOffsetOfExpr(OffsetOfExpr *offset) {
    for (unsigned index = 0; index < offset->getNumComponents(); ++index) {
      if (const OffsetOfNode &part = offset->getComponent(index);
          part.getKind() == OffsetOfNode::Field) {
        bind(part.getEndLoc(), part.getField());
      }
    }
    return true;
  }

  bool VisitDesignatedInitExpr(DesignatedInitExpr *value) {
    for (const DesignatedInitExpr::Designator &part : value->designators()) {
      if (part.isFieldDesignator() && part.getFieldDecl() != nullptr) {
        bind(part.getFieldLoc(), part.getFieldDecl());
      }
    }
    return true;
  }

private:
  Index bind(SourceLocation place, const NamedDecl *declaration) {
    const Index token = table_.token_at(place);
    if (token == none || !facts_.tokens[token].is_name || declaration->getIdentifier() == nullptr) {
      return none;
    }
    if (const auto *field = dyn_cast<FieldDecl>(declaration);
        field != nullptr && table_.token_at(field->getLocation()) == none &&
        !field->getParent()->isInvalidDecl()) {
      facts_.member_offsets[token] = context_.getFieldOffset(field);
      facts_.system_members.insert(facts_.tokens[token].text);
    }
    Token &name = facts_.tokens[token];
    name.entity = table_.entity_of(declaration);
    name.is_member = isa<FieldDecl, IndirectFieldDecl, LabelDecl>(declaration);
    name.is_local = name.entity == none && !name.is_member;
    return name.entity;
  }

  [[nodiscard]] Span tokens_between(SourceRange range) const {
    const Index first = table_.token_at(range.getBegin());
    const Index last = table_.token_at(range.getEnd());
    return first == none || last == none ? Span() : Span{first, last + 1};
  }

  [[nodiscard]] bool is_completed_later(const VarDecl &variable) const {
    const TagDecl *tag = context_.getBaseElementType(variable.getType())->getAsTagDecl();
    const Index defined = tag == nullptr ? none : table_.token_at(tag->getLocation());
    return defined != none && defined > table_.token_at(variable.getLocation());
  }

  void declare(const NamedDecl &declared, Index entity, Index name) {
    Declaration declaration{entity,
                            name,
                            none,
                            {},
                            Strength::Definition,
                            declared.getLexicalDeclContext()->isFunctionOrMethod()};
    const Strength defined =
        declared.getMostRecentDecl()->hasAttr<WeakAttr>() ? Strength::Weak : Strength::Definition;
    if (const auto *function = dyn_cast<FunctionDecl>(&declared)) {
      const bool has_body = function->doesThisDeclarationHaveABody();
      declaration.is_old_style = !function->hasWrittenPrototype();
      function_ = has_body ? entity : function_;
      if (has_body && function->getType()->isFunctionNoProtoType()) {
        // A prototype must agree with the parameters that it has, as with those of a call.
        facts_.entities[entity].calls.insert("");
      }
      declaration.body = has_body && function->getBody() != nullptr
                             ? tokens_between(function->getBody()->getSourceRange())
                             : Span();
      declaration.strength =
          !has_body ? (function->hasDefiningAttr() && !function->getDefiningAttr()->isInherited()
                           ? defined
                           : Strength::Mention)
          : function->isInlined() && function->hasExternalFormalLinkage() &&
                  !function->isInlineDefinitionExternallyVisible()
              ? Strength::Inline
              : defined;
    } else if (const auto *variable = dyn_cast<VarDecl>(&declared)) {
      const VarDecl::DefinitionKind kind = variable->isThisDeclarationADefinition();
      declaration.is_incomplete =
          context_.getBaseElementType(variable->getType())->isIncompleteType() ||
          is_completed_later(*variable);
      declaration.strength = kind == VarDecl::DeclarationOnly ? Strength::Mention
                             : kind == VarDecl::TentativeDefinition && defined != Strength::Weak
                                 ? Strength::Tentative
                                 : defined;
    } else if (const auto *tag = dyn_cast<TagDecl>(&declared)) {
      declaration.body = tokens_between(tag->getBraceRange());
      declaration.strength =
          tag->isThisDeclarationADefinition() ? Strength::Definition : Strength::Mention;
    }
    facts_.declarations.push_back(declaration);
  }

  ASTContext &context_;
  UnitFacts &facts_;
  EntityTable table_;
  llvm::DenseSet<const Expr *> callees_;
  Index function_ = none; ///< The one whose body is being visited.
};

} // namespace

void read_declarations(ASTContext &context, const TokenIndexes &indexes, UnitFacts &facts) {
  Binder(context, indexes, facts).run();
}

} // namespace tare::merge
