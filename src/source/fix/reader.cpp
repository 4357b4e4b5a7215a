// Walks the project's functions and initialisers, and the library's templates that they reach.
#include "source/fix/reader.h"

#include "source/fix/addresses.h"
#include "source/fix/calls.h"
#include "source/fix/exported_cells.h"
#include "source/fix/library.h"
#include "source/fix/objects.h"
#include "source/fix/owners.h"
#include "source/fix/string_uses.h"
#include "source/fix/syntax.h"
#include "source/frontend.h"

namespace tare::fix {
namespace {

using namespace clang;

class Walker {
public:
  Walker(Tree &tree, Index unit, ExportScope export_scope)
      : tree_(tree), unit_(unit), values_(tree), addresses_(tree),
        exported_cells_(tree, export_scope), strings_(tree),
        calls_(tree, [this](const FunctionDecl &function) { enqueue(function); }) {}

  Facts run() {
    const DeclContext &all = *tree_.context().getTranslationUnitDecl();
    tree_.for_each_declaration(all, false, [&](const Decl &each) { note_definition(each); });
    tree_.for_each_declaration(all, false, [&](const Decl &each) { visit(each); });
    while (!pending_.empty()) {
      walk_function(*pending_.pop_back_val());
    }
    facts_.calls = calls_.finish();
    facts_.flows = addresses_.finish();
    facts_.flows.exported = exported_cells_.take_cells();
    return std::move(facts_);
  }

private:
  void note_definition(const Decl &each) {
    const auto *declared = dyn_cast<DeclaratorDecl>(&each);
    if (!isa<VarDecl, FunctionDecl>(each) || each.isTemplated() || each.isImplicit() ||
        each.isInvalidDecl() || declared->getIdentifier() == nullptr ||
        !each.getDeclContext()->getRedeclContext()->isFileContext()) {
      return;
    }
    if (!tree_.is_header_object(each)) {
      facts_.other_definitions[tree_.symbol(*declared)].insert(tree_.spot(each.getLocation()));
      return;
    }
    const auto *variable = dyn_cast<VarDecl>(declared);
    if (variable != nullptr
            ? variable->getDefinition() == variable || (variable->getDefinition() == nullptr &&
                                                        variable->getActingDefinition() == variable)
            : cast<FunctionDecl>(declared)->isThisDeclarationADefinition()) {
      Object object = describe(tree_, values_, *declared);
      object.positions = {{unit_, static_cast<Index>(facts_.objects.size())}};
      object.values = {{object.value, unit_}};
      names_.insert(declared->getIdentifier());
      facts_.objects.emplace(object.key, std::move(object));
    }
  }

  void explain(const NamedDecl *named, clang::SourceLocation place) {
    if (named != nullptr && names_.contains(named->getIdentifier())) {
      facts_.explained.insert(tree_.spelling(place));
    }
  }

  void enqueue(const FunctionDecl &function) {
    if (const FunctionDecl *definition = function.getDefinition();
        definition != nullptr && !definition->isDependentContext() &&
        !definition->isInvalidDecl() && queued_.insert(definition).second) {
      pending_.push_back(definition);
    }
  }

  void visit(const Decl &each) {
    explain(dyn_cast<NamedDecl>(&each), each.getLocation());
    addresses_.visit_instance(each);
    exported_cells_.visit_declaration(each);
    if (const FunctionDecl *function = each.getAsFunction()) {
      for (const ParmVarDecl *parameter : function->parameters()) {
        explain(parameter, parameter->getLocation());
      }
      enqueue(*function);
    } else if (const auto *variable = dyn_cast<VarDecl>(&each);
               variable != nullptr && !each.isTemplated() && !each.isInvalidDecl() &&
               !isa<VarTemplatePartialSpecializationDecl>(each) &&
               (variable->hasInit() || variable->isThisDeclarationADefinition() != 0)) {
      function_ = nullptr;
      in_project_ = tracks_addresses_ = true;
      calls_.enter(*variable);
      walk_value(*variable, variable->getInit());
    }
  }

  void walk_function(const FunctionDecl &function) {
    function_ = &function;
    in_project_ = !tree_.is_system(function);
    tracks_addresses_ = !is_summarized(tree_, function);
    calls_.enter(function);
    if (tracks_addresses_) {
      addresses_.enter(function);
    }
    if (in_project_) {
      for (const ParmVarDecl *parameter : function.parameters()) {
        explain(parameter, parameter->getLocation());
      }
    }
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function)) {
      for (const CXXCtorInitializer *member : constructor->inits()) {
        explain(member->getAnyMember(), member->getSourceLocation());
        if (member->getAnyMember() != nullptr) {
          walk_value(*member->getAnyMember(), member->getInit());
        } else {
          walk(member->getInit());
        }
      }
    }
    walk(function.getBody());
  }

  void walk_value(const ValueDecl &declared, const Expr *value) {
    if (value != nullptr) {
      if (tracks_addresses_) {
        addresses_.initialise(declared, *value);
      }
      parents_.emplace_back(static_cast<const Decl *>(&declared));
      walk(value);
      parents_.pop_back();
    }
  }

  /// Whether the compiler must know the value, and not only the address, to make the same program.
  [[nodiscard]] bool needs_value(const Object &object) const {
    return (object.is_constant_expression && function_ != nullptr && function_->isConstexpr()) ||
           std::ranges::any_of(parents_, [&](Parent parent) {
             const auto *variable = dyn_cast_or_null<VarDecl>(parent.dyn_cast<const Decl *>());
             return isa_and_nonnull<ConstantExpr>(parent.dyn_cast<const Stmt *>()) ||
                    (variable != nullptr && object.shape != Shape::Constructed &&
                     (object.is_constant_expression
                          ? variable->hasGlobalStorage() || variable->isConstexpr() ||
                                variable->isUsableInConstantExpressions(tree_.context())
                          : variable->isFileVarDecl() && is_constructed(*variable)));
           });
  }

  void check_ownership(const DeclRefExpr &reference, Object &object) {
    if (std::optional<Ownership> ownership = Ownership::of(tree_, reference.getType());
        ownership && !ownership->only_reads(parents_)) {
      object.fault = "its use at " + tree_.spot(reference.getLocation()).where() +
                     " may write to what it points to, so writes would be shared";
    }
  }

  void note_use(const DeclRefExpr &reference) {
    const auto found = tree_.is_header_object(*reference.getDecl())
                           ? facts_.objects.find(tree_.key(*reference.getDecl()))
                           : facts_.objects.end();
    if (found == facts_.objects.end()) {
      return;
    }
    Object &object = found->second;
    if (reference.isNonOdrUse() != NOUR_Unevaluated) {
      object.users.insert(unit_);
    }
    if (reference.isNonOdrUse() == NOUR_None) {
      object.keepers.insert(unit_);
    }
    if (object.shape == Shape::Constructed && object.fault.empty() &&
        reference.isNonOdrUse() == NOUR_None) {
      check_ownership(reference, object);
    }
    Use use = object.spelling.to_literals ? strings_.adapt(reference, parents_, function_) : Use();
    use.needs_constant = reference.isNonOdrUse() != NOUR_Unevaluated && needs_value(object);
    facts_.add_use(object.key, tree_.spelling(reference.getLocation()), std::move(use));
  }

  void walk_declarations(const DeclStmt &declarations) {
    for (const Decl *each : declarations.decls()) {
      explain(dyn_cast<NamedDecl>(each), each->getLocation());
      if (const auto *variable = dyn_cast<VarDecl>(each)) {
        calls_.destroy(variable->getType());
        walk_value(*variable, variable->getInit());
        const auto *parts = dyn_cast<DecompositionDecl>(variable);
        for (const BindingDecl *part :
             parts != nullptr ? parts->bindings() : ArrayRef<BindingDecl *>()) {
          explain(part, part->getLocation());
          if (const VarDecl *holder = part->getHoldingVar()) {
            walk_value(*holder, holder->getInit());
          }
        }
      } else if (const auto *local = dyn_cast<TagDecl>(each); local != nullptr && in_project_) {
        tree_.for_each_declaration(*local, false, [&](const Decl &member) { visit(member); });
      }
    }
  }

  void walk_lambda(const LambdaExpr &lambda) {
    for (const FunctionDecl *body : bodies_of(*lambda.getLambdaClass())) {
      if (!body->isDependentContext()) {
        enqueue(*body);
        if (tracks_addresses_) {
          addresses_.expose(*body, lambda.getExprLoc());
        }
      }
    }
    for (const auto &[capture, value] : llvm::zip(lambda.captures(), lambda.capture_inits())) {
      if (lambda.isInitCapture(&capture)) {
        walk_value(*capture.getCapturedVar(), cast<VarDecl>(capture.getCapturedVar())->getInit());
      } else {
        walk(value);
      }
    }
  }

  void visit_addresses(const Stmt &statement) {
    addresses_.visit(statement, parents_, function_);
    const auto *expression = dyn_cast<Expr>(&statement);
    const ValueDecl *named = expression != nullptr ? named_by(expression) : nullptr;
    if (named == nullptr) {
      return;
    }
    // `run` does not visit the instances of templates in system headers.
    addresses_.visit_instance(*named);
    addresses_.visit_instance(*cast<Decl>(named->getDeclContext()));
    if (const auto *function = dyn_cast<FunctionDecl>(named);
        function != nullptr && isa<DeclRefExpr>(expression) && !calls_.is_callee(*expression)) {
      addresses_.expose(*function, expression->getExprLoc());
    }
  }

  void visit_in_project(const Stmt &statement) {
    if (const auto *member = dyn_cast<MemberExpr>(&statement)) {
      explain(member->getMemberDecl(), member->getMemberLoc());
    } else if (const auto *reference = dyn_cast<DeclRefExpr>(&statement)) {
      explain(reference->getDecl(), reference->getLocation());
      note_use(*reference);
    }
  }

  void walk(const Stmt *statement) {
    if (statement == nullptr || isa<IntegerLiteral, FloatingLiteral, StringLiteral>(statement)) {
      return;
    }
    calls_.visit(*statement, parents_);
    if (tracks_addresses_) {
      visit_addresses(*statement);
    }
    if (in_project_) {
      visit_in_project(*statement);
    }
    parents_.emplace_back(statement);
    if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
      walk_declarations(*declarations);
    } else if (const auto *lambda = dyn_cast<LambdaExpr>(statement)) {
      walk_lambda(*lambda);
    } else if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(statement)) {
      walk(argument->getExpr());
    } else if (const auto *initial = dyn_cast<CXXDefaultInitExpr>(statement)) {
      walk_value(*initial->getField(), initial->getExpr());
    } else {
      walk(isa<InitListExpr>(statement) ? cast<InitListExpr>(statement)->getArrayFiller()
                                        : nullptr);
      for (const Stmt *child : statement->children()) {
        walk(child);
      }
    }
    parents_.pop_back();
  }

  Tree &tree_;
  Index unit_;
  Facts facts_;
  Values values_;
  Addresses addresses_;
  ExportedCells exported_cells_;
  StringUses strings_;
  CallNotes calls_;
  llvm::DenseSet<const IdentifierInfo *> names_;
  llvm::DenseSet<const FunctionDecl *> queued_;
  SmallVector<const FunctionDecl *> pending_;
  std::vector<Parent> parents_;
  const FunctionDecl *function_ = nullptr;
  bool in_project_ = true;
  bool tracks_addresses_ = true;
};

/// GCC accepts much that Clang has made an error by default.
const Words leniently{"-w", "-Wno-everything"};

} // namespace

Facts read_unit(const Dialect &dialect, const std::string &source, Index unit,
                ExportScope export_scope, FileTexts &files) {
  Frontend frontend(dialect, source, leniently);
  ASTContext &context = frontend.parse(/*in_brief=*/true);
  const auto error = std::ranges::find_if(frontend.diagnostics(), &tare::Diagnostic::is_error);
  const std::string failure = error != frontend.diagnostics().end() ? error->text : "";
  Tree tree(frontend, dialect, files, context);
  Facts facts = Walker(tree, unit, export_scope).run();
  if (!failure.empty()) {
    facts.errors[unit] = failure;
  }
  const LangOptions &language = context.getLangOpts();
  facts.standards[unit] = language.CPlusPlus17                  ? 2017
                          : language.CPlusPlus11                ? 2011
                          : language.CPlusPlus                  ? 1998
                          : language.C99 && !language.GNUInline ? 1999
                                                                : 1989;
  if (!language.CPlusPlus) {
    facts.in_c.insert(unit);
  }
  return facts;
}

std::map<std::string, Digest> read_values(const Dialect &dialect, const std::string &source,
                                          const std::string &text) {
  Frontend frontend(dialect, source, leniently, {{path_from(dialect.directory, source), text}});
  FileTexts files;
  Tree tree(frontend, dialect, files, frontend.parse(/*in_brief=*/true));
  Values values(tree);
  std::map<std::string, Digest> found;
  tree.for_each_declaration(*tree.context().getTranslationUnitDecl(), false, [&](const Decl &each) {
    if (const auto *variable = dyn_cast<VarDecl>(&each);
        variable != nullptr && !each.isInvalidDecl() &&
        tree.context().getSourceManager().isWrittenInMainFile(each.getLocation())) {
      found[variable->getNameAsString()] = values.of(*variable).digest;
    }
  });
  return found;
}

} // namespace tare::fix
