#include "source/fix/tree.h"

#include "source/fix/symbols.h"
#include "source/frontend.h"

#include <clang/AST/DeclFriend.h>
#include <clang/Lex/Lexer.h>

namespace tare::fix {

using namespace clang;

Tree::Tree(Frontend &frontend, const Dialect &dialect, FileTexts &files, ASTContext &context)
    : frontend_(frontend), dialect_(dialect), files_(files), context_(context), mangler_(context) {}

Spot Tree::spot(clang::SourceLocation place) {
  const SourceManager &sources = context_.getSourceManager();
  if (place.isInvalid()) {
    return {};
  }
  const auto [file, offset] = sources.getDecomposedExpansionLoc(place);
  const auto [entry, added] = texts_.try_emplace(file);
  if (added) {
    const std::string &path = frontend_.path_of(file);
    if (file == sources.getMainFileID() ||
        (!path.empty() && !dialect_.is_system(path) &&
         !sources.isInSystemHeader(sources.getLocForEndOfFile(file)))) {
      std::error_code ignored;
      entry->second = &files_.get(fs::weakly_canonical(path, ignored), sources.getBufferData(file));
    }
  }
  return {entry->second, entry->second == nullptr ? 0 : offset};
}

Spot Tree::spelling(clang::SourceLocation place) {
  return spot(context_.getSourceManager().getSpellingLoc(place));
}

Span Tree::span(SourceRange range) {
  if (range.isInvalid() || range.getBegin().isMacroID() || range.getEnd().isMacroID()) {
    return {};
  }
  const Spot begin = spot(range.getBegin());
  const Spot last = spot(range.getEnd());
  return begin && begin.file == last.file
             ? Span{begin.offset, last.offset + Lexer::MeasureTokenLength(
                                                    range.getEnd(), context_.getSourceManager(),
                                                    context_.getLangOpts())}
             : Span();
}

bool Tree::is_system(const Decl &declaration) {
  if (const auto *function = dyn_cast<FunctionDecl>(&declaration)) {
    const FunctionDecl *definition = function->getDefinition();
    return definition != nullptr
               ? !spot(definition->getLocation())
               : function->getBuiltinID() != 0 || !spot(function->getFirstDecl()->getLocation());
  }
  return !spot(declaration.getLocation());
}

bool Tree::is_header_object(const Decl &declaration) {
  const auto *variable = dyn_cast<VarDecl>(&declaration);
  const auto *function = dyn_cast<FunctionDecl>(&declaration);
  const NamedDecl *definition = nullptr;
  if (variable != nullptr && !isa<VarTemplateSpecializationDecl>(variable) &&
      variable->getDeclContext()->getRedeclContext()->isFileContext()) {
    definition = variable->getDefinition() != nullptr ? variable->getDefinition()
                                                      : variable->getActingDefinition();
  } else if (function != nullptr && function->getTemplatedKind() == FunctionDecl::TK_NonTemplate) {
    definition = function->getDefinition();
  }
  return definition != nullptr && !definition->isTemplated() && !definition->isInvalidDecl() &&
         !isa<ParmVarDecl>(definition) && definition->getIdentifier() != nullptr &&
         definition->getDeclContext()->getRedeclContext()->isFileContext() &&
         !definition->isExternallyVisible() && spot(definition->getLocation()) &&
         !context_.getSourceManager().isWrittenInMainFile(
             context_.getSourceManager().getExpansionLoc(definition->getLocation()));
}

std::string Tree::symbol(const NamedDecl &declaration) {
  return plain_symbol(mangler_.getName(&declaration), demangler_);
}

Key Tree::key(const NamedDecl &declaration) {
  const auto [entry, added] = keys_.try_emplace(declaration.getCanonicalDecl());
  if (added) {
    // C and C++ mangle a static variable differently.
    const Key name = digest_of(isa<VarDecl>(declaration) && !declaration.isExternallyVisible()
                                   ? symbol(declaration)
                                   : mangler_.getName(&declaration));
    const Spot first = spot(declaration.getCanonicalDecl()->getLocation());
    const FileText *file = first ? first.file
                                 : spot(context_.getSourceManager().getLocForStartOfFile(
                                            context_.getSourceManager().getMainFileID()))
                                       .file;
    const auto *function = dyn_cast<FunctionDecl>(&declaration);
    entry->second =
        declaration.isExternallyVisible() && (function == nullptr || !function->isMain())
            ? name
            : mixed(name, digest_of(file->path));
  }
  return entry->second;
}

Key Tree::key(QualType type) {
  const QualType plain = type.getCanonicalType().getUnqualifiedType();
  const auto [entry, added] = keys_.try_emplace(plain.getAsOpaquePtr());
  if (added) {
    PrintingPolicy policy = context_.getPrintingPolicy();
    policy.AnonymousTagLocations = false;
    policy.SuppressTagKeyword = true;
    entry->second = digest_of(plain.getAsString(policy));
  }
  return entry->second;
}

void Tree::for_each_declaration(const DeclContext &scope, bool with_system,
                                llvm::function_ref<void(const Decl &)> visit) {
  const auto enter = [&](const auto &self, const Decl &declaration) -> void {
    const auto enter_instances = [&](const auto *pattern) {
      if (pattern != nullptr && pattern->isCanonicalDecl() && spot(pattern->getLocation())) {
        for (const Decl *instance : pattern->specializations()) {
          self(self, *instance);
        }
      }
    };
    visit(declaration);
    enter_instances(dyn_cast<FunctionTemplateDecl>(&declaration));
    enter_instances(dyn_cast<ClassTemplateDecl>(&declaration));
    enter_instances(dyn_cast<VarTemplateDecl>(&declaration));
    if (const auto *guest = dyn_cast<FriendDecl>(&declaration);
        guest != nullptr && guest->getFriendDecl() != nullptr) {
      self(self, *guest->getFriendDecl());
    } else if (isa<NamespaceDecl, LinkageSpecDecl>(declaration) ||
               (isa<TagDecl>(declaration) && spot(declaration.getLocation()))) {
      for_each_declaration(*cast<DeclContext>(&declaration), with_system, visit);
    }
  };
  for (const Decl *declaration : scope.decls()) {
    // A system header may include the project's inside `extern "C"`.
    if (with_system || isa<LinkageSpecDecl>(declaration) || spot(declaration->getLocation())) {
      enter(enter, *declaration);
    }
  }
}

std::optional<Call> Call::of(const Stmt &statement) {
  if (const auto *construction = dyn_cast<CXXConstructExpr>(&statement)) {
    return Call{construction->getConstructor(),
                nullptr,
                {construction->getArgs(), construction->getNumArgs()}};
  }
  const auto *written = dyn_cast<CallExpr>(&statement);
  if (written == nullptr) {
    return std::nullopt;
  }
  Call call{written->getDirectCallee(), nullptr, {written->getArgs(), written->getNumArgs()}};
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(call.callee);
  if (const auto *member = dyn_cast<CXXMemberCallExpr>(written)) {
    call.object = member->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(written) && method != nullptr &&
             !method->isExplicitObjectMemberFunction()) {
    call.object = call.arguments.front();
    call.arguments = call.arguments.drop_front();
  }
  call.is_virtual = method != nullptr && method->isVirtual();
  return call;
}

bool is_constructed(const VarDecl &variable) {
  const VarDecl *definition = variable.getDefinition();
  if (definition == nullptr || !variable.getASTContext().getLangOpts().CPlusPlus) {
    return false;
  }
  const auto *construction = dyn_cast_or_null<CXXConstructExpr>(definition->getInit());
  const bool is_zeroed =
      !definition->hasInit() || (construction != nullptr && construction->getNumArgs() == 0 &&
                                 construction->getConstructor()->isTrivial());
  return definition->needsDestruction(variable.getASTContext()) != QualType::DK_none ||
         (!is_zeroed && !definition->hasConstantInitialization() &&
          // Before C++11 Clang does not work that out by itself.
          (variable.getASTContext().getLangOpts().CPlusPlus11 ||
           !definition->getInit()->isConstantInitializer(variable.getASTContext(),
                                                         variable.getType()->isReferenceType())));
}

} // namespace tare::fix
