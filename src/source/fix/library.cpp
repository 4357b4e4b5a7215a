#include "source/fix/library.h"

#include "base/sorted.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <fmt/core.h>

namespace tare::fix {
namespace {

using namespace clang;

std::string_view name_of(const NamedDecl *declaration) {
  return declaration != nullptr && declaration->getIdentifier() != nullptr ? declaration->getName()
                                                                           : "";
}

std::vector<QualType> types_in(const TemplateArgumentList &arguments) {
  std::vector<QualType> types;
  for (const TemplateArgument &argument : arguments.asArray()) {
    for (const TemplateArgument &each : argument.getKind() == TemplateArgument::Pack
                                            ? argument.pack_elements()
                                            : llvm::ArrayRef(argument)) {
      if (each.getKind() == TemplateArgument::Type) {
        types.push_back(each.getAsType());
      }
    }
  }
  return types;
}

/// With the instances of templates.
void add_members(const CXXRecordDecl &record, DeclarationName name,
                 std::vector<const FunctionDecl *> &found) {
  for (const NamedDecl *member : record.lookup(name)) {
    if (const auto *generic = dyn_cast<FunctionTemplateDecl>(member->getUnderlyingDecl())) {
      append(found, generic->specializations());
    } else if (const auto *function = dyn_cast<FunctionDecl>(member->getUnderlyingDecl())) {
      found.push_back(function);
    }
  }
}

/// The project's classes that a library's template may construct from its arguments.
std::vector<const CXXRecordDecl *> classes_made_by(Tree &tree, const FunctionDecl &function) {
  const TemplateArgumentList *arguments = function.getTemplateSpecializationArgs();
  if (arguments == nullptr) {
    return {};
  }
  std::vector<QualType> pending = types_in(*arguments);
  if (const auto *method = dyn_cast<CXXMethodDecl>(&function)) {
    pending.push_back(tree.context().getRecordType(method->getParent()));
  }
  std::vector<const CXXRecordDecl *> classes;
  while (!pending.empty()) {
    const QualType type = pending.back();
    pending.pop_back();
    if (const CXXRecordDecl *record = type->getAsCXXRecordDecl();
        record != nullptr && tree.is_system(*record)) {
      append(pending, type_arguments(type));
    } else if (record != nullptr && record->hasDefinition()) {
      classes.push_back(record);
    }
  }
  return classes;
}

bool is_plain_argument(QualType written) {
  const QualType type = written.getNonReferenceType();
  return type->isScalarType() || type->isArrayType() || is_value_class(type) || is_iterator(type);
}

} // namespace

bool is_standard(const Decl &declaration) {
  for (const DeclContext *scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (scope->isStdNamespace() || name_of(dyn_cast<NamespaceDecl>(scope)) == "__gnu_cxx") {
      return true;
    }
  }
  return false;
}

std::string_view standard_name(QualType type) {
  const CXXRecordDecl *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return record != nullptr && is_standard(*record) ? name_of(record) : "";
}

bool is_summarized(Tree &tree, const FunctionDecl &function) {
  return tree.is_system(function) && (is_standard(function) || function.getBody() == nullptr);
}

bool is_character_sequence(QualType type) {
  return is_any(standard_name(type), {"basic_string", "basic_string_view", "char_traits"});
}

bool is_smart_pointer_to_const(QualType type) {
  return is_any(standard_name(type), {"unique_ptr", "shared_ptr", "weak_ptr", "__shared_ptr",
                                      "__shared_ptr_access", "__weak_ptr"}) &&
         type_arguments(type).front().isConstQualified();
}

bool is_iterator_comparison(const Expr &expression) {
  const auto *operation = dyn_cast<CXXOperatorCallExpr>(&expression);
  return operation != nullptr && operation->getNumArgs() == 2 &&
         (operation->isComparisonOp() || operation->getOperator() == OO_Minus) &&
         is_iterator(operation->getArg(1)->getType());
}

bool is_type_erased_call(const FunctionDecl &callee) {
  return callee.getOverloadedOperator() == OO_Call && is_standard(callee) &&
         is_any(name_of(dyn_cast<CXXRecordDecl>(callee.getDeclContext())),
                {"function", "move_only_function", "packaged_task"});
}

bool is_value_class(QualType type) {
  // clang-format off
  return is_any(standard_name(type), {
      "basic_string", "basic_string_view", "vector", "deque", "list", "forward_list", "array", "map",
      "multimap", "set", "multiset", "unordered_map", "unordered_multimap", "unordered_set",
      "unordered_multiset", "pair", "tuple", "optional", "variant", "bitset", "complex", "valarray",
      "duration", "time_point", "initializer_list", "allocator", "basic_regex", "regex_traits", "path",
      "_Bit_reference"});
  // clang-format on
}

std::vector<QualType> type_arguments(QualType type) {
  const auto *instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return instance != nullptr ? types_in(instance->getTemplateArgs()) : std::vector<QualType>();
}

bool is_string(QualType type) {
  if (standard_name(type) != "basic_string") {
    return false;
  }
  const std::vector<QualType> arguments = type_arguments(type);
  return arguments.size() == 3 && arguments[0]->isCharType() &&
         standard_name(arguments[1]) == "char_traits" && standard_name(arguments[2]) == "allocator";
}

bool is_iterator(QualType type) {
  const llvm::StringRef name = standard_name(type);
  return name.contains_insensitive("iterator") || name == "__wrap_iter";
}

bool holds_address(Tree &tree, QualType type) {
  if (type.isNull()) {
    return false;
  }
  type = tree.context().getBaseElementType(type);
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record == nullptr || !tree.is_system(*record)) {
    return type->isPointerType() || type->isReferenceType();
  }
  return is_iterator(type) || is_smart_pointer_to_const(type) ||
         standard_name(type).ends_with("_view") ||
         is_any(standard_name(type),
                {"span", "reference_wrapper", "subrange", "any", "function", "match_results",
                 "sub_match", "from_chars_result", "_Bind", "_Bind_result"}) ||
         std::ranges::any_of(type_arguments(type),
                             [&](QualType argument) { return holds_address(tree, argument); });
}

std::string way_to_write(Tree &tree, QualType type, bool constructed) {
  std::set<const void *> seen;
  std::vector<QualType> pending{type};
  while (!pending.empty()) {
    const QualType next = tree.context().getBaseElementType(pending.back()).getCanonicalType();
    pending.pop_back();
    const RecordDecl *record = next->getAsRecordDecl();
    const auto *with_bases = dyn_cast_or_null<CXXRecordDecl>(record);
    if (next.isVolatileQualified()) {
      return "it is volatile";
    }
    if (!seen.insert(next.getAsOpaquePtr()).second) {
      continue;
    }
    if (const QualType pointee = next->getPointeeType();
        constructed && !pointee.isNull() && !pointee->isFunctionType()) {
      if (!pointee.isConstant(tree.context())) {
        return fmt::format("it holds a `{}`, which can be written through", next.getAsString());
      }
      pending.push_back(pointee);
    }
    if (record == nullptr || record->getDefinition() == nullptr) {
      continue;
    }
    if (is_value_class(next)) {
      append(pending, type_arguments(next));
      continue;
    }
    if (constructed && tree.is_system(*record) && with_bases != nullptr && !with_bases->isEmpty()) {
      return fmt::format("a const `{}` may still change", record->getQualifiedNameAsString());
    }
    for (const FieldDecl *field : record->getDefinition()->fields()) {
      if (field->isMutable()) {
        return fmt::format("its member `{}` is mutable", field->getNameAsString());
      }
      pending.push_back(field->getType());
    }
    if (with_bases != nullptr) {
      for (const CXXBaseSpecifier &base : with_bases->bases()) {
        pending.push_back(base.getType());
      }
    }
  }
  return "";
}

bool is_harmless(Tree &tree, const FunctionDecl &function) {
  const unsigned builtin = function.getBuiltinID();
  if (function.isConstexpr() || function.isTrivial() || function.isNoReturn() ||
      function.hasAttr<ConstAttr>() || function.isReplaceableGlobalAllocationFunction() ||
      function.isReservedGlobalPlacementOperator() ||
      (builtin != 0 && tree.context().BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin))) {
    return true;
  }
  if (const auto *method = dyn_cast<CXXMethodDecl>(&function)) {
    const QualType owner = tree.context().getRecordType(method->getParent());
    // Containers inherit some of their members from helpers with reserved names.
    return is_value_class(owner) || is_iterator(owner) ||
           starts_with_any(standard_name(owner), {"_Insert", "_Map_base", "_Optional"});
  }
  llvm::StringRef name = name_of(&function);
  name.consume_front("__builtin_");
  if (is_any(name, {"malloc",  "calloc", "realloc", "free",     "memcpy",    "memmove", "memset",
                    "memcmp",  "memchr", "strlen",  "strcpy",   "strncpy",   "strcat",  "strcmp",
                    "strncmp", "strchr", "strdup",  "snprintf", "to_string", "expect"})) {
    return true;
  }
  const auto is_class = [](const ParmVarDecl *parameter) {
    return parameter->getType().getNonReferenceType()->isRecordType();
  };
  return function.isInStdNamespace() &&
         (function.getPrimaryTemplate() != nullptr || function.getLiteralIdentifier() != nullptr ||
          std::ranges::any_of(function.parameters(), is_class)) &&
         std::ranges::all_of(function.parameters(), [](const ParmVarDecl *each) {
           return is_plain_argument(each->getType());
         });
}

std::vector<const FunctionDecl *> callbacks_of(const Call &call) {
  std::vector<const FunctionDecl *> found;
  for (const Expr *argument : call.arguments) {
    if (const auto *function = dyn_cast_or_null<FunctionDecl>(
            argument->IgnoreParenCasts()->getReferencedDeclOfCallee())) {
      found.push_back(function);
    }
    if (const CXXRecordDecl *record = argument->getType()->getAsCXXRecordDecl();
        record != nullptr && record->hasDefinition()) {
      add_members(*record, record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call),
                  found);
    }
  }
  return found;
}

std::vector<const ValueDecl *> receivers_of(Tree &tree, const Call &call) {
  ASTContext &context = tree.context();
  std::vector<const FunctionDecl *> functions = callbacks_of(call);
  std::vector<const ValueDecl *> receivers;
  for (const CXXRecordDecl *record : classes_made_by(tree, *call.callee)) {
    add_members(*record,
                context.DeclarationNames.getCXXConstructorName(
                    context.getCanonicalType(context.getRecordType(record))),
                functions);
    // Since C++20 an aggregate can be made from arguments in parentheses.
    if (context.getLangOpts().CPlusPlus20 && record->isAggregate() &&
        !call.callee->isOverloadedOperator() &&
        std::ranges::none_of(call.arguments,
                             [](const Expr *each) { return is_iterator(each->getType()); })) {
      append(receivers, record->fields());
    }
  }
  for (const FunctionDecl *function : functions) {
    if (!function->isImplicit() && !function->isDependentContext()) {
      append(receivers, function->parameters());
    }
  }
  std::erase_if(receivers,
                [&](const ValueDecl *each) { return !holds_address(tree, each->getType()); });
  return receivers;
}

bool may_come_from(const Call &call, const Expr &argument, const Expr &result) {
  const auto is_like_result = [&](const Expr *each) {
    return each->isPRValue() &&
           call.callee->getASTContext().hasSameUnqualifiedType(each->getType(), result.getType());
  };
  return !result.isPRValue() || !argument.isGLValue() || !call.callee->isInStdNamespace() ||
         call.arguments.size() < 3 ||
         !std::ranges::all_of(call.arguments.take_front(2), is_like_result);
}

bool keeps_argument(const FunctionDecl &function) {
  return is_any(name_of(&function), {"putenv", "openlog", "setbuf", "setvbuf", "pthread_create",
                                     "pthread_setspecific", "on_exit", "fmemopen", "ref", "cref"});
}

} // namespace tare::fix
