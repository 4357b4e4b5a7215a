#include "source/merge/entity_table.h"

#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/core.h>

namespace tare::merge {

using namespace clang;

namespace {

std::optional<Kind> kind_of(const NamedDecl &declaration) {
  const bool in_function = declaration.getParentFunctionOrMethod() != nullptr;
  if (const auto *parameter = dyn_cast<ParmVarDecl>(&declaration)) {
    const auto *function = dyn_cast<FunctionDecl>(parameter->getDeclContext());
    return function != nullptr && function->isThisDeclarationADefinition() &&
                   !function->hasWrittenPrototype()
               ? std::optional(Kind::OldParameter)
               : std::nullopt;
  }
  if (const auto *tag = dyn_cast<TagDecl>(&declaration)) {
    return in_function && tag->getDefinition() != nullptr ? std::nullopt : std::optional(Kind::Tag);
  }
  const auto *variable = dyn_cast<VarDecl>(&declaration);
  return isa<FunctionDecl>(declaration) ? std::optional(Kind::Function)
         : variable != nullptr ? (variable->isFileVarDecl() || variable->isLocalExternDecl()
                                      ? std::optional(Kind::Variable)
                                      : std::nullopt)
         : in_function         ? std::nullopt
         : isa<TypedefNameDecl>(declaration)  ? std::optional(Kind::Typedef)
         : isa<EnumConstantDecl>(declaration) ? std::optional(Kind::Enumerator)
                                              : std::nullopt;
}

void add_promises(const Decl &declaration, const std::string &owner,
                  std::set<std::string> &promises) {
  for (const Attr *attribute : declaration.attrs()) {
    if (const auto *pointers = dyn_cast<NonNullAttr>(attribute);
        pointers != nullptr && !attribute->isImplicit()) {
      std::string which;
      for (const ParamIdx &parameter : pointers->args()) {
        which += fmt::format(" {}", parameter.getSourceIndex());
      }
      promises.insert(fmt::format("nonnull {}{}", owner, which));
    } else if (isa<ConstAttr, PureAttr, RestrictAttr, ReturnsNonNullAttr, AssumeAlignedAttr>(
                   attribute) &&
               !attribute->isImplicit()) {
      promises.emplace(attribute->getSpelling());
    }
  }
}

std::set<std::string> promises_of(const FunctionDecl &function) {
  std::set<std::string> promises;
  add_promises(function, "", promises);
  for (const ParmVarDecl *parameter : function.parameters()) {
    add_promises(*parameter, std::to_string(parameter->getFunctionScopeIndex()), promises);
  }
  if (function.isNoReturn()) {
    promises.emplace("noreturn");
  }
  return promises;
}

/// What a typedef or member promises of the function that it points to is a part of its type.
Digest with_promises(Digest shape, const Decl &declaration) {
  std::set<std::string> promises;
  add_promises(declaration, "", promises);
  for (const std::string &promise : promises) {
    shape = mixed(shape, digest_of(promise));
  }
  return shape;
}

/// Fills in `system_code` and `system_state`.
class SystemCodeReader {
public:
  explicit SystemCodeReader(Entity &entity) : entity_(entity) {}

  void read(const ValueDecl &declared) {
    if (!seen_.insert(declared.getCanonicalDecl()).second) {
      return;
    }
    const auto *function = dyn_cast<FunctionDecl>(&declared);
    const auto *variable = dyn_cast<VarDecl>(&declared);
    if (const auto *constant = dyn_cast<EnumConstantDecl>(&declared)) {
      mix(constant->getInitVal().getLimitedValue());
    } else if (function != nullptr && !function->hasExternalFormalLinkage()) {
      read_code(function->getBody(), declared);
    } else if (variable != nullptr && variable->hasGlobalStorage() &&
               !variable->hasExternalFormalLinkage()) {
      if (!variable->getType().isConstant(variable->getASTContext())) {
        const auto *owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
        entity_.system_state.insert((owner != nullptr ? owner->getNameAsString() + " " : "") +
                                    variable->getNameAsString());
      }
      read_code(variable->getAnyInitializer(), declared);
    }
  }

private:
  void mix(std::uint64_t more) { entity_.system_code = mixed(entity_.system_code, more); }

  void read_code(const Stmt *code, const Decl &owner) {
    if (code != nullptr) {
      std::string text;
      llvm::raw_string_ostream out(text);
      code->printPretty(out, nullptr, owner.getASTContext().getPrintingPolicy());
      mix(digest_of(text));
      follow(*code);
    }
  }

  void follow(const Stmt &code) {
    if (const auto *reference = dyn_cast<DeclRefExpr>(&code)) {
      read(*reference->getDecl());
    }
    for (const Stmt *part : code.children()) {
      if (part != nullptr) {
        follow(*part);
      }
    }
  }

  Entity &entity_;
  llvm::DenseSet<const Decl *> seen_;
};

} // namespace

Index EntityTable::token_at(clang::SourceLocation place) const {
  const auto found = place.isValid() ? indexes_.find(place) : indexes_.end();
  return found == indexes_.end() ? none : found->second;
}

Index EntityTable::entity_of(const NamedDecl *declaration) {
  const auto [entry, added] = entities_.try_emplace(declaration->getCanonicalDecl(), none);
  if (const std::optional<Kind> kind = added ? kind_of(*declaration) : std::nullopt) {
    entry->second = static_cast<Index>(origins_.size());
    origins_.push_back(declaration);
    facts_.entities.push_back({.kind = *kind});
  }
  return entry->second;
}

std::string EntityTable::passing_of(QualType type) const {
  const bool sized = !type.isNull() && !type->isIncompleteType() && !type->containsErrors() &&
                     !type->isPlaceholderType();
  return fmt::format("{}{} ",
                     !sized                   ? '?'
                     : type->isPointerType()  ? 'p'
                     : type->isIntegerType()  ? 'i'
                     : type->isFloatingType() ? 'f'
                                              : 's',
                     sized ? context_.getTypeSize(type) : 0);
}

void EntityTable::add_type(QualType written, Type &out, bool with_tags) {
  const QualType type = written.getCanonicalType();
  const auto mix = [&](std::uint64_t more) { out.shape = mixed(out.shape, more); };
  mix(type.getLocalCVRQualifiers() + (8 * type->getTypeClass()));
  if (const auto *builtin = dyn_cast<BuiltinType>(type)) {
    mix(builtin->getKind());
  } else if (const auto *pointer = dyn_cast<PointerType>(type)) {
    const auto *callee = pointer->getPointeeType()->getAs<FunctionType>();
    mix(callee != nullptr && callee->getNoReturnAttr() ? 1 : 0);
    add_type(pointer->getPointeeType(), out, with_tags);
  } else if (const auto *array = dyn_cast<ArrayType>(type)) {
    mix(isa<ConstantArrayType>(array) ? cast<ConstantArrayType>(array)->getZExtSize() : 0);
    add_type(array->getElementType(), out, with_tags);
  } else if (const auto *function = dyn_cast<FunctionType>(type)) {
    add_type(function->getReturnType(), out, with_tags);
    mix(function->getCallConv() + (256 * function->getRegParmType()));
    if (const auto *prototype = dyn_cast<FunctionProtoType>(function)) {
      mix((2 * prototype->getNumParams()) + (prototype->isVariadic() ? 1 : 0));
      for (const QualType parameter : prototype->param_types()) {
        add_type(parameter, out, with_tags);
      }
    }
  } else if (const auto *tag = dyn_cast<TagType>(type)) {
    if (const Index entity = with_tags ? entity_of(tag->getDecl()) : none; entity != none) {
      out.tags.push_back(entity);
    }
  } else if (const auto *atomic = dyn_cast<AtomicType>(type)) {
    add_type(atomic->getValueType(), out, with_tags);
  } else {
    mix(digest_of(type.getAsString()));
  }
}

Type EntityTable::type_of(QualType type, bool with_tags) {
  Type out;
  add_type(type, out, with_tags);
  return out;
}

Digest EntityTable::layout_of(const TagDecl &definition, bool with_members) {
  if (definition.isInvalidDecl() || !definition.isCompleteDefinition()) {
    return 0;
  }
  const TypeInfo whole = context_.getTypeInfo(context_.getTagDeclType(&definition));
  Digest layout = mixed(whole.Width, whole.Align);
  if (const auto *record = dyn_cast<RecordDecl>(&definition); record != nullptr && with_members) {
    for (const FieldDecl *field : record->fields()) {
      layout = mixed(mixed(layout, context_.getFieldOffset(field)),
                     field->isBitField() ? field->getBitWidthValue(context_) : 0);
    }
  }
  return layout;
}

/// Feature macros change what the C library calls its members, so those are checked where used.
void EntityTable::describe_tag(const TagDecl &tag, Entity &entity) {
  const TagDecl *definition = tag.getDefinition();
  entity.is_incomplete = definition == nullptr;
  entity.core.shape = static_cast<Digest>(tag.getTagKind());
  entity.type.shape = definition == nullptr ? 0 : layout_of(*definition, !entity.is_system);
  const TagDecl *own = entity.is_system ? nullptr : definition;
  if (const auto *enumeration = dyn_cast_or_null<EnumDecl>(own)) {
    for (const EnumConstantDecl *constant : enumeration->enumerators()) {
      entity.type.shape = mixed(entity.type.shape, constant->getInitVal().getLimitedValue());
      entity.parameters += constant->getName().str() + " ";
    }
  } else if (const auto *record = dyn_cast_or_null<RecordDecl>(own)) {
    for (const FieldDecl *field : record->fields()) {
      entity.parameters += field->getName().str() + " ";
      add_type(field->getType(), entity.type, true);
      entity.type.shape = with_promises(entity.type.shape, *field);
    }
  }
  if (entity.is_system && entity.name.empty() && tag.getTypedefNameForAnonDecl() != nullptr) {
    entity.symbol = facts_.keep(tag.getTypedefNameForAnonDecl()->getName());
  }
}

void EntityTable::describe_symbol(const ValueDecl &newest, Entity &entity) {
  const auto *function = dyn_cast<FunctionDecl>(&newest);
  // A K&R definition has the promoted types of its parameters, even after a prototype.
  const FunctionDecl *prototyped = function;
  while (prototyped != nullptr &&
         (!prototyped->hasWrittenPrototype() || prototyped->isImplicit())) {
    prototyped = prototyped->getPreviousDecl();
  }
  const QualType type = prototyped != nullptr ? prototyped->getType() : newest.getType();
  const ArrayType *array = context_.getAsArrayType(type);
  entity.type = type_of(type);
  entity.core = function != nullptr ? type_of(function->getReturnType())
                : array != nullptr  ? type_of(array->getElementType())
                                    : entity.type;
  entity.core.shape += array != nullptr ? 1 : 0;
  const QualType element = context_.getBaseElementType(type);
  entity.unqualified = function != nullptr ? 0 : type_of(element.getUnqualifiedType()).shape;
  entity.is_const = element.isConstQualified();
  entity.is_always_inline = newest.hasAttr<AlwaysInlineAttr>();
  entity.is_external = newest.hasExternalFormalLinkage();
  entity.is_incomplete = type->isFunctionNoProtoType() || type->isIncompleteArrayType();
  if (const auto *prototype = type->getAs<FunctionProtoType>()) {
    for (const QualType parameter : prototype->param_types()) {
      entity.parameters += context_.isPromotableIntegerType(parameter) ||
                                   parameter->isSpecificBuiltinType(BuiltinType::Float)
                               ? "! "
                               : passing_of(parameter);
    }
    entity.parameters += prototype->isVariadic() ? "!" : "";
  } else if (function == nullptr && !newest.isInvalidDecl() && !type->isIncompleteType()) {
    entity.size = context_.getTypeSize(type);
  }
  if (const ConstantArrayType *sized = context_.getAsConstantArrayType(type)) {
    entity.length = sized->getZExtSize();
  }
  if (function != nullptr) {
    entity.promises = promises_of(*function);
  }
  entity.is_builtin = function != nullptr && function->getBuiltinID() != 0;
  entity.is_thread_local =
      function == nullptr && cast<VarDecl>(newest).getTLSKind() != VarDecl::TLS_None;
  if (std::ranges::all_of(entity.type.tags, [&](Index tag) { return is_system(*origins_[tag]); })) {
    llvm::raw_string_ostream out(entity.declarator);
    (entity.is_system ? type : type.getCanonicalType())
        .print(out, context_.getPrintingPolicy(), "@");
  }
  for (const Decl *declaration : newest.redecls()) {
    entity.is_weak =
        entity.is_weak || declaration->hasAttr<WeakAttr>() || declaration->hasAttr<WeakRefAttr>();
    entity.is_alias = entity.is_alias || declaration->hasDefiningAttr();
    entity.is_ordered = entity.is_ordered || declaration->hasAttr<ConstructorAttr>() ||
                        declaration->hasAttr<DestructorAttr>() ||
                        (function == nullptr && declaration->hasAttr<SectionAttr>());
    entity.is_root = entity.is_root || entity.is_ordered || declaration->hasAttr<UsedAttr>() ||
                     declaration->hasAttr<RetainAttr>() || declaration->hasAttr<SectionAttr>();
    if (const auto *section = function == nullptr ? declaration->getAttr<SectionAttr>() : nullptr) {
      entity.section = facts_.keep(section->getName());
    }
    if (const auto *label = declaration->getAttr<AsmLabelAttr>()) {
      entity.symbol = facts_.keep(label->getLabel());
      entity.has_label = true;
    }
  }
}

bool EntityTable::is_system(const NamedDecl &declared) const {
  const auto *tag = dyn_cast<TagDecl>(&declared);
  if (tag != nullptr && tag->getDefinition() != nullptr) {
    return token_at(tag->getDefinition()->getLocation()) == none;
  }
  return std::ranges::any_of(declared.redecls(), [&](const Decl *declaration) {
    return token_at(declaration->getLocation()) == none &&
           (!declaration->isImplicit() || !isa<FunctionDecl>(declaration));
  });
}

Entity EntityTable::describe(const NamedDecl &declared) {
  const auto &newest = cast<NamedDecl>(*declared.getMostRecentDecl());
  Entity entity{.kind = *kind_of(declared),
                .name = facts_.keep(declared.getName()),
                .is_system = is_system(declared)};
  entity.symbol = entity.name;
  entity.place = token_at(declared.getCanonicalDecl()->getLocation());
  if (const auto *tag = dyn_cast<TagDecl>(&declared)) {
    describe_tag(*tag, entity);
  } else if (const auto *alias = dyn_cast<TypedefNameDecl>(&newest)) {
    entity.type = type_of(alias->getUnderlyingType());
    entity.type.shape = with_promises(entity.type.shape + alias->getMaxAlignment(), *alias);
  } else if (const auto *constant = dyn_cast<EnumConstantDecl>(&declared)) {
    entity.type = {constant->getInitVal().getLimitedValue(),
                   {entity_of(cast<EnumDecl>(constant->getDeclContext()))}};
  } else if (entity.is_symbol()) {
    describe_symbol(cast<ValueDecl>(newest), entity);
    if (entity.is_system) {
      SystemCodeReader(entity).read(cast<ValueDecl>(newest));
    }
  }
  return entity;
}

void EntityTable::note_system_names(const Decl *declaration) {
  const auto *named = dyn_cast<NamedDecl>(declaration);
  if (const std::optional<Kind> kind =
          named != nullptr && named->getIdentifier() != nullptr ? kind_of(*named) : std::nullopt) {
    const auto *value = dyn_cast<ValueDecl>(named);
    const auto *alias = dyn_cast<TypedefNameDecl>(named);
    const QualType type = value != nullptr   ? value->getType()
                          : alias != nullptr ? alias->getUnderlyingType()
                                             : QualType();
    facts_.system_names.push_back(
        {facts_.keep(named->getName()),
         {*kind, type.isNull() ? 0 : type_of(type, false).shape, named->hasAttr<AsmLabelAttr>()}});
  }
  if (const auto *tag = dyn_cast<TagDecl>(declaration)) {
    for (const Decl *member : tag->decls()) {
      note_system_names(member);
    }
  }
}

void EntityTable::describe_all() {
  // Describing one entity can meet further tags.
  for (std::size_t index = 0; index < origins_.size(); ++index) {
    Entity entity = describe(*origins_[index]);
    entity.calls = std::move(facts_.entities[index].calls);
    entity.pretty_name = std::move(facts_.entities[index].pretty_name);
    entity.has_identity = facts_.entities[index].has_identity;
    facts_.entities[index] = std::move(entity);
  }
}

} // namespace tare::merge
