#include "source/fix/objects.h"

#include "source/fix/library.h"
#include "source/fix/owners.h"

#include <clang/AST/Attr.h>
#include <clang/AST/QualTypeNames.h>
#include <fmt/core.h>
#include <re2/re2.h>

namespace tare::fix {
namespace {

using namespace clang;

std::string fault_of_attributes(const Decl &definition) {
  for (const Attr *attribute : definition.attrs()) {
    if (isa<SectionAttr, UsedAttr, RetainAttr, ConstructorAttr, DestructorAttr, AsmLabelAttr,
            InitPriorityAttr, AliasAttr, WeakRefAttr, IFuncAttr>(attribute)) {
      return fmt::format("with its attribute `{}`, the program may count on each copy",
                         attribute->getSpelling());
    }
  }
  return "";
}

std::string fault_of_variable(Tree &tree, const VarDecl &variable, bool constructed) {
  if (variable.getTLSKind() != VarDecl::TLS_None) {
    return "it is thread-local";
  }
  if (variable.getType()->isReferenceType()) {
    return "it is a reference, which may stand for another object in each unit";
  }
  if (!variable.getType().isConstant(tree.context())) {
    return tree.context().getBaseElementType(variable.getType())->isPointerType()
               ? "it is writable, so writes would be shared; it needs `const` after the `*`"
               : "it is writable, so writes would be shared";
  }
  const std::string way = way_to_write(tree, variable.getType(), constructed);
  // Each use of a class that owns memory is judged by itself.
  return way.empty() || (constructed && Ownership::of(tree, variable.getType()))
             ? ""
             : way + ", so writes would be shared";
}

/// The literal that a `std::string` is made of, if that is all that it holds.
const Expr *literal_of(const Expr *initialiser) {
  while (initialiser != nullptr) {
    const Expr *inner = initialiser->IgnoreImplicit();
    const auto *construction = dyn_cast<CXXConstructExpr>(inner);
    if (const auto *text = dyn_cast<StringLiteral>(inner->IgnoreParens())) {
      return text->getCharByteWidth() == 1 && !text->getBytes().contains('\0') ? inner : nullptr;
    }
    if (const auto *suffixed = dyn_cast<UserDefinedLiteral>(inner);
        suffixed != nullptr && suffixed->getUDSuffix()->isStr("s") && is_string(inner->getType())) {
      return literal_of(suffixed->getArg(0));
    }
    initialiser =
        isa<CXXFunctionalCastExpr>(inner) ? cast<CastExpr>(inner)->getSubExpr()
        : construction != nullptr && construction->getNumArgs() > 0 &&
                is_string(inner->getType()) &&
                (construction->getNumArgs() == 1 || isa<CXXDefaultArgExpr>(construction->getArg(1)))
            ? construction->getArg(0)
            : nullptr;
  }
  return nullptr;
}

/// Adds what leaves of `std::string("a")` or `"a"s` just the literal. False if nothing can.
bool strip_to_literal(Tree &tree, const Expr *element, Spot name, std::vector<Change> &changes) {
  const Expr *literal = literal_of(element);
  if (literal == nullptr) {
    return false;
  }
  const Expr *written = element->IgnoreImplicit();
  for (const auto *made = dyn_cast<CXXConstructExpr>(written);
       made != nullptr && !isa<CXXTemporaryObjectExpr>(made);
       made = dyn_cast<CXXConstructExpr>(written)) {
    written = made->getArg(0)->IgnoreImplicit();
  }
  if (written == literal) {
    return true;
  }
  const Span outer = tree.span(written->getSourceRange());
  const Span inner = tree.span(literal->getSourceRange());
  if (outer.empty() || inner.empty() || tree.spot(written->getBeginLoc()).file != name.file) {
    return false;
  }
  const llvm::StringRef text = llvm::StringRef(name.file->text).slice(inner.begin, inner.end);
  changes.push_back({outer, text.take_front(text.rfind('"') + 1).str()});
  return text.count("\"s") <= 1 || !isa<UserDefinedLiteral>(written);
}

std::optional<std::vector<Change>> changes_to_literals(Tree &tree, const VarDecl &variable,
                                                       Spot name) {
  std::vector<Change> changes;
  if (is_string(variable.getType())) {
    return strip_to_literal(tree, variable.getInit(), name, changes) ? std::optional(changes)
                                                                     : std::nullopt;
  }
  const ConstantArrayType *array = tree.context().getAsConstantArrayType(variable.getType());
  const auto *list =
      variable.hasInit() ? dyn_cast<InitListExpr>(variable.getInit()->IgnoreImplicit()) : nullptr;
  const bool all_literals = array != nullptr && is_string(array->getElementType()) &&
                            list != nullptr && list->getNumInits() == array->getZExtSize() &&
                            std::ranges::all_of(list->inits(), [&](const Expr *element) {
                              return strip_to_literal(tree, element, name, changes);
                            });
  return all_literals ? std::optional(changes) : std::nullopt;
}

/// The first `=`, or bracket of the initialiser's style, after the name.
Index start_of_initialiser(const VarDecl &variable, Spot name, Index end) {
  const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable.getInit());
  const bool is_written =
      variable.hasInit() && (construction == nullptr || construction->getNumArgs() > 0 ||
                             construction->getParenOrBraceRange().isValid());
  const std::string_view opening = variable.getInitStyle() == VarDecl::CInit      ? "="
                                   : variable.getInitStyle() == VarDecl::ListInit ? "{"
                                                                                  : "(";
  int depth = 0;
  for (const RawToken &token :
       name.file->tokens_in({name.offset, is_written ? end : name.offset})) {
    if (depth == 0 && token.text == opening) {
      return token.offset;
    }
    depth += token.text == "[" ? 1 : token.text == "]" ? -1 : 0;
  }
  return end;
}

/// Whether the tokens before a name declare another.
bool has_declarator(std::span<const RawToken> tokens) {
  int brackets = 0;
  std::ptrdiff_t angles = 0;
  for (const RawToken &token : tokens) {
    brackets += is_any(token.text, {"(", "[", "{"})   ? 1
                : is_any(token.text, {")", "]", "}"}) ? -1
                                                      : 0;
    if (brackets == 0 && angles <= 0 && is_any(token.text, {",", "="})) {
      return true;
    }
    if (brackets == 0 && is_any(token.text, {"<", ">", ">>"})) {
      angles += token.text == "<" ? 1 : -std::ssize(token.text);
    }
  }
  return false;
}

void spell_variable(Tree &tree, const VarDecl &variable, Object &object) {
  const ASTContext &context = tree.context();
  Spelling &spelling = object.spelling;
  spelling.initialiser = start_of_initialiser(variable, object.place, spelling.whole.end);
  TypeLoc type = variable.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  if (const ConstantArrayType *array = context.getAsConstantArrayType(variable.getType())) {
    spelling.bound = array->getZExtSize();
    type = type.getAs<ArrayTypeLoc>() ? type.getNextTypeLoc().getUnqualifiedLoc() : TypeLoc();
  }
  spelling.type =
      type && type.getType()->getPointeeType().isNull() ? tree.span(type.getSourceRange()) : Span();
  if (variable.getTypeSourceInfo()->getType()->getContainedDeducedType() != nullptr) {
    PrintingPolicy policy = context.getPrintingPolicy();
    policy.SuppressTagKeyword = true;
    spelling.deduced =
        variable.getType().getCanonicalType().getUnqualifiedType().getAsString(policy);
    RE2::GlobalReplace(&spelling.deduced, "basic_(string(?:_view)?|regex)<char>", "\\1");
  }
  spelling.defines_type =
      std::ranges::any_of(object.place.file->tokens_in({spelling.whole.begin, object.place.offset}),
                          [](const RawToken &token) { return token.text == "{"; });
  spelling.to_literals = changes_to_literals(tree, variable, object.place);
  const auto rest = object.place.file->tokens_in({spelling.whole.end, object.place.file->size()});
  if (rest.empty() || rest.front().text != ";" ||
      has_declarator(object.place.file->tokens_in({spelling.whole.begin, object.place.offset}))) {
    object.unedited = "it shares its declaration with another name";
  }
}

/// An `alignas(...)` that ends at this offset. Clang does not count it as part of the definition.
Span alignment_before(const FileText &file, Index offset) {
  const auto tokens = file.tokens_in({0, offset});
  int depth = 0;
  for (const RawToken &token : llvm::reverse(tokens)) {
    if (depth == 0 && token.text == "alignas") {
      return {token.offset, offset};
    }
    if (depth == 0 && (token.text != ")" || &token != &tokens.back())) {
      break;
    }
    depth += token.text == ")" ? 1 : token.text == "(" ? -1 : 0;
  }
  return {};
}

void spell(Tree &tree, const DeclaratorDecl &definition, Object &object) {
  const SourceManager &sources = tree.context().getSourceManager();
  Spelling &spelling = object.spelling;
  spelling.whole = tree.span(sources.getExpansionRange(definition.getSourceRange()).getAsRange());
  if (definition.getLocation().isMacroID() || spelling.whole.empty() ||
      tree.spot(definition.getBeginLoc()).file != object.place.file) {
    object.unedited = "a macro declares it";
    return;
  }
  spelling.alignment = alignment_before(*object.place.file, spelling.whole.begin);
  for (const DeclContext *scope = definition.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto *space = dyn_cast<NamespaceDecl>(scope)) {
      spelling.scopes.insert(spelling.scopes.begin(),
                             fmt::format("{}namespace {}", space->isInline() ? "inline " : "",
                                         space->getNameAsString()));
    }
  }
  const auto *variable = dyn_cast<VarDecl>(&definition);
  const auto *function = dyn_cast<FunctionDecl>(&definition);
  spelling.is_static = (variable != nullptr ? variable->getStorageClass()
                                            : function->getStorageClass()) == SC_Static;
  if (variable != nullptr) {
    spell_variable(tree, *variable, object);
  } else {
    spelling.initialiser = tree.spot(function->getBody()->getBeginLoc()).offset;
  }
  if (spelling.is_static &&
      std::ranges::none_of(
          object.place.file->tokens_in({spelling.whole.begin, object.place.offset}),
          [](const RawToken &token) { return token.text == "static"; })) {
    object.unedited = "a macro makes it static";
  }
  if (definition.getPreviousDecl() != nullptr || definition.getMostRecentDecl() != &definition) {
    object.unedited = "it is declared more than once";
  }
}

} // namespace

Object describe(Tree &tree, Values &values, const DeclaratorDecl &definition) {
  const Value &value = values.of(definition);
  Object object{tree.key(definition), without_linkage_marks(definition.getQualifiedNameAsString()),
                tree.symbol(definition), tree.spot(definition.getLocation()), Shape::Function};
  object.value = value.digest;
  object.dependencies = value.dependencies;
  object.dependencies.erase(object.key);
  if (const auto *variable = dyn_cast<VarDecl>(&definition)) {
    const QualType type = variable->getType();
    object.shape = is_constructed(*variable) ? Shape::Constructed
                   : type->isScalarType()    ? Shape::Scalar
                                             : Shape::Data;
    object.size =
        tree.context().getTypeSizeInCharsIfKnown(type).value_or(CharUnits()).getQuantity();
    object.is_constant_expression = variable->mightBeUsableInConstantExpressions(tree.context());
    object.fault = fault_of_variable(tree, *variable, object.shape == Shape::Constructed);
  }
  object.fault = object.fault.empty() ? fault_of_attributes(definition) : object.fault;
  object.fault = object.fault.empty() ? value.fault : object.fault;
  object.stays_local = definition.isInAnonymousNamespace() ? "it is in an anonymous namespace"
                       : tree.context().getLangOpts().CPlusPlus &&
                               !isExternallyVisible(definition.getType()->getLinkage())
                           ? "its type is unnamed, or local to each unit"
                           : "";
  spell(tree, definition, object);
  return object;
}

} // namespace tare::fix
