#include "source/fix/library_calls.h"

#include "base/sorted.h"
#include "source/fix/library.h"
#include "source/fix/pointer_types.h"
#include "source/fix/syntax.h"
#include "source/fix/trusted_functions.h"

#include <fmt/core.h>

namespace tare::fix {
namespace {

using namespace clang;

/// The qualified name without template arguments or inline namespaces.
std::string get_display_name(const FunctionDecl &function) {
  std::string name = function.getNameAsString();
  for (const DeclContext *scope = function.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto *named = dyn_cast<NamedDecl>(scope);
        named != nullptr && !scope->isInlineNamespace()) {
      name.insert(0, named->getNameAsString() + "::");
    }
  }
  return name;
}

std::string describe_escape(const FunctionDecl &callee) {
  return fmt::format("passed to `{}`, which has no body to analyze,", get_display_name(callee));
}

std::string describe_use(const AddressUse &use, const FunctionDecl &function) {
  if (use.kind == AddressUse::Kind::UntrustedCall) {
    return fmt::format("passed by `{}` to `{}`, which has no body to analyze,",
                       get_display_name(function), get_display_name(*use.callee));
  }
  return fmt::format("{} by `{}`",
                     use.kind == AddressUse::Kind::Comparison ? "compared"
                                                              : "converted to an integer",
                     get_display_name(function));
}

bool is_temporary(const Expr &argument) {
  const Expr *inner = argument.IgnoreParens();
  while (const auto *conversion = dyn_cast<ImplicitCastExpr>(inner)) {
    inner = conversion->getSubExpr()->IgnoreParens();
  }
  return isa<MaterializeTemporaryExpr>(inner);
}

/// Whether both pointer arguments have one pointee type before their conversion to `void *`.
bool copies_within_type(const Call &call) {
  const auto get_pointee = [&](std::size_t index) {
    return get_target_type(call.arguments[index]->IgnoreParenCasts()->getType());
  };
  return call.arguments.size() >= 2 && get_pointee(0) == get_pointee(1) &&
         !get_pointee(0)->isVoidType();
}

/// `std::equal_to<>` takes arrays by reference, and compares the pointers that they decay to.
bool compares_arguments(const FunctionDecl &callee) {
  const auto *method = dyn_cast<CXXMethodDecl>(&callee);
  return method != nullptr && method->getParent()->getName().ends_with("equal_to");
}

/// These take iterators by reference, and require them to be in one range.
bool is_iterator_operation(const FunctionDecl &callee) {
  const auto *method = dyn_cast<CXXMethodDecl>(&callee);
  return is_any(method != nullptr ? std::string_view(method->getParent()->getName())
                                  : get_undecorated_name(callee),
                {"advance", "__advance_fn", "__distance_fn", "__next_fn", "__prev_fn"});
}

} // namespace

void LibraryCalls::record_use(const Cells &cells, const std::string &description) {
  for (const Key each : cells) {
    note(flows_.keyed, each, {call_site_, description});
  }
}

bool LibraryCalls::add_matching_flows(const AddressSets &addresses, QualType target,
                                      Key destination) {
  bool has_match = false;
  for (const AddressSet &set : addresses) {
    if (set.cells.empty() || (!set.target->isVoidType() && !may_contain(set.target, target))) {
      continue;
    }
    has_match = true;
    for (const Key source : set.cells) {
      flows_.edges.emplace_back(source, destination);
    }
  }
  return has_match;
}

LibraryCalls::AddressSets LibraryCalls::find_argument_addresses(const Expr &argument,
                                                                bool is_object) {
  const QualType type = argument.getType();
  const QualType target = get_target_type(type);
  const bool is_cursor = type->isPointerType() || is_iterator(type);
  AddressSets addresses;
  if (argument.isGLValue() && is_cursor && !is_object) {
    addresses.push_back(
        {target,
         is_temporary(argument) ? origins_.sources(&argument) : origins_.contents(&argument),
         true});
    if (holder_of(&argument) == nullptr && !is_temporary(argument)) {
      addresses.push_back({type, origins_.sources(&argument)});
    }
  } else {
    addresses.push_back({target, origins_.handed_over(&argument)});
  }
  const QualType unconverted = argument.IgnoreParenCasts()->getType();
  const QualType range =
      type->isVoidPointerType() && unconverted->isPointerType() ? unconverted : type;
  for (const StoredAddress &stored :
       is_cursor ? find_pointee_addresses(tree_, range) : find_stored_addresses(tree_, type)) {
    addresses.push_back({get_target_type(stored.type), {stored.cell}, true});
  }
  return addresses;
}

LibraryCalls::AddressSets LibraryCalls::find_callback_addresses(const LibrarySummary &summary) {
  AddressSets addresses;
  const auto add_set = [&](QualType type, Key key) {
    if (holds_address(tree_, type)) {
      addresses.push_back({get_target_type(type), {key}, !type->isReferenceType()});
    }
    for (const StoredAddress &stored : find_stored_addresses(tree_, type)) {
      addresses.push_back({get_target_type(stored.type), {stored.cell}, true});
    }
  };
  for (const FunctionDecl *callback : summary.callbacks) {
    // A pointer that `begin` or `data` returns is the bound of a range.
    if (is_any(get_undecorated_name(*callback), {"begin", "end", "data"})) {
      addresses.push_back(
          {get_target_type(callback->getReturnType()), {cell_in(tree_.key(*callback), of_result)}});
    } else {
      add_set(callback->getReturnType(), cell_in(tree_.key(*callback), of_result));
    }
  }
  for (const CallExpr *call : summary.indirect_calls) {
    const QualType result = call->getCallReturnType(tree_.context());
    add_set(result, dispatch_cell(tree_, result, of_result));
  }
  return addresses;
}

void LibraryCalls::pass_to_callback(const FunctionDecl &callback, const AddressSets &addresses) {
  const auto *method = dyn_cast<CXXMethodDecl>(&callback);
  const Call call{&callback, nullptr, {}, method != nullptr && method->isVirtual()};
  const auto pass_argument = [&](QualType type, std::size_t position) {
    const Key parameter = parameter_cell(tree_, call, position);
    if (!add_matching_flows(addresses, get_target_type(type), parameter)) {
      return;
    }
    if (call.is_virtual) {
      flows_.dispatched.insert(parameter);
    } else if (!callback.isDefined()) {
      flows_.unseen.emplace(parameter, tree_.key(callback));
    }
  };
  if (method != nullptr && method->isImplicitObjectMemberFunction() && method->isConst()) {
    pass_argument(method->getThisType(), of_this);
  }
  for (const ParmVarDecl *parameter : callback.parameters()) {
    const QualType type = parameter->getType();
    const QualType referent = type.getNonReferenceType();
    if (holds_address(tree_, referent) ||
        (type->isReferenceType() && referent.isConstQualified())) {
      pass_argument(type, parameter->getFunctionScopeIndex());
    }
    // The referent of `const T *const &` is read from the memory cell of its type.
    if (type->isReferenceType() && holds_address(tree_, referent)) {
      add_matching_flows(addresses, get_target_type(referent), memory_cell(tree_, referent));
    }
  }
}

void LibraryCalls::pass_to_dispatch(QualType parameter_type, const AddressSets &addresses) {
  const Key parameter = dispatch_cell(tree_, parameter_type, 0);
  if (add_matching_flows(addresses, get_target_type(parameter_type), parameter)) {
    flows_.dispatched.insert(parameter);
  }
}

void LibraryCalls::apply_summary(const LibrarySummary &summary, const AddressSets &addresses,
                                 const FunctionDecl &callee) {
  for (const AddressUse &use : summary.uses) {
    const QualType target(use.target, 0);
    for (const AddressSet &set : addresses) {
      const bool is_affected = use.kind == AddressUse::Kind::Comparison
                                   ? (set.is_element || compares_arguments(callee)) &&
                                         is_pointee_convertible(set.target, target)
                                   : may_contain(set.target, target);
      if (is_affected && !set.cells.empty()) {
        record_use(set.cells, describe_use(use, callee));
      }
    }
  }
  for (const FunctionDecl *callback : summary.callbacks) {
    pass_to_callback(*callback, addresses);
  }
  for (const CallExpr *call : summary.indirect_calls) {
    if (const auto *member_call = dyn_cast<CXXMemberCallExpr>(call);
        member_call != nullptr && member_call->getImplicitObjectArgument() != nullptr) {
      pass_to_dispatch(member_call->getImplicitObjectArgument()->getType(), addresses);
    }
    for (const Expr *argument : call->arguments()) {
      if (argument->isGLValue() || holds_address(tree_, argument->getType())) {
        pass_to_dispatch(argument->getType(), addresses);
      }
    }
  }
}

void LibraryCalls::apply_format(const Call &call) {
  const std::string name = get_display_name(*call.callee);
  if (!call.callee->isVariadic()) {
    record_use({unknown_format_cell},
               fmt::format("passed to `{}` with a format that may contain `%p`", name));
    return;
  }
  const FormatKind format = classify_format(call);
  for (std::size_t index = call.callee->getNumParams(); index < call.arguments.size(); ++index) {
    const Expr &argument = *call.arguments[index];
    const Cells cells = origins_.sources(&argument);
    if (format == FormatKind::WithPointer ||
        !get_target_type(argument.getType())->isIntegerType()) {
      record_use(cells, fmt::format("printed by `{}`", name));
    } else if (format == FormatKind::Unknown) {
      record_use(cells, fmt::format("passed to `{}` with a format that may contain `%p`", name));
    }
  }
}

void LibraryCalls::apply_allowlist(const Call &call) {
  const FunctionDecl &callee = *call.callee;
  const std::string_view name = get_undecorated_name(callee);
  const bool reads_bytes = is_any(name, {"memcpy", "memmove"}) ? !copies_within_type(call)
                                                               : !ignores_pointee_bytes(callee);
  const auto check_argument = [&](const Expr &argument, QualType type, bool is_object) {
    for (const Key each : reads_bytes ? origins_.sources(&argument) : Cells()) {
      note(flows_.byte_reads, each,
           {call_site_, fmt::format("read as bytes by `{}`", get_display_name(callee))});
    }
    if (is_trusted_parameter(callee, type)) {
      return;
    }
    for (const AddressSet &set : find_argument_addresses(argument, is_object)) {
      record_use(set.cells, describe_escape(callee));
    }
    if (tree_.context().hasSameType(argument.IgnoreImpCasts()->getType(),
                                    tree_.context().getBuiltinVaListType())) {
      record_use({variadic_cell}, describe_escape(callee));
    }
  };
  if (const auto *method = dyn_cast<CXXMethodDecl>(&callee);
      call.object != nullptr && method != nullptr && method->isImplicitObjectMemberFunction()) {
    check_argument(*call.object, method->getThisType(), true);
  }
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const Expr &argument = *call.arguments[index];
    check_argument(argument,
                   index < callee.getNumParams() ? callee.getParamDecl(index)->getType()
                                                 : argument.getType(),
                   false);
  }
  if (is_formatting_function(callee)) {
    apply_format(call);
  } else if (!is_trusted_function(callee)) {
    for (const FunctionDecl *callback : callbacks_of(call)) {
      if (!callback->isDependentContext()) {
        record_use({cell_in(tree_.key(*callback), of_result)}, describe_escape(callee));
      }
    }
  }
}

void LibraryCalls::store_addresses(const Call &call, const Expr &expression,
                                   const AddressSets &addresses) {
  std::vector<StoredAddress> destinations;
  if (expression.isPRValue() && expression.getType()->isRecordType()) {
    destinations = is_iterator(expression.getType())
                       ? find_pointee_addresses(tree_, expression.getType())
                       : find_stored_addresses(tree_, expression.getType());
  }
  const auto add_output = [&](const Expr *operand) {
    const QualType type = operand->getType();
    if (type->isPointerType() ? !type->getPointeeType().isConstQualified() : is_iterator(type)) {
      append(destinations, find_pointee_addresses(tree_, type));
    }
    if (!operand->isGLValue() || type.isConstQualified() || is_temporary(*operand)) {
      return;
    }
    if (type->isRecordType() && !is_iterator(type)) {
      append(destinations, find_stored_addresses(tree_, type));
    } else {
      for (const Key each : origins_.contents(operand)) {
        destinations.push_back({type, each});
      }
    }
  };
  if (call.object != nullptr) {
    add_output(call.object);
  }
  std::ranges::for_each(call.arguments, add_output);
  for (const StoredAddress &destination : destinations) {
    if (!destination.is_field) {
      add_matching_flows(addresses, get_referent_type(destination.type), destination.cell);
    }
  }
}

void LibraryCalls::visit_call(const Call &call, const Expr &expression) {
  const FunctionDecl &callee = *call.callee;
  call_site_ = tree_.spot(expression.getExprLoc());
  AddressSets addresses;
  if (call.object != nullptr) {
    addresses = find_argument_addresses(*call.object, true);
  }
  for (const Expr *argument : call.arguments) {
    append(addresses, find_argument_addresses(*argument, false));
  }
  if (is_iterator_operation(callee)) {
    for (AddressSet &set : addresses) {
      set.is_element = false;
    }
  }
  if (callee.getBody() != nullptr) {
    const LibrarySummary &summary = summaries_.get_summary(callee);
    append(addresses, find_callback_addresses(summary));
    AddressSets reachable = addresses;
    // A thunk receives the arguments of later calls, and its callback's result returns from them.
    for (const FunctionDecl *thunk : summary.thunks) {
      for (const ParmVarDecl *parameter : thunk->parameters()) {
        const QualType type = parameter->getType().getNonReferenceType();
        reachable.push_back({get_target_type(type), {dispatch_cell(tree_, type, 0)}});
      }
      if (const QualType result = thunk->getReturnType(); holds_address(tree_, result)) {
        add_matching_flows(addresses, get_referent_type(result),
                           dispatch_cell(tree_, result, of_result));
      }
    }
    apply_summary(summary, reachable, callee);
  } else {
    apply_allowlist(call);
    for (const Expr *argument : call.arguments) {
      const auto *prototype = get_target_type(argument->getType())->getAs<FunctionProtoType>();
      if (prototype != nullptr && !isa_and_nonnull<FunctionDecl>(
                                      argument->IgnoreParenCasts()->getReferencedDeclOfCallee())) {
        for (const QualType parameter : prototype->param_types()) {
          pass_to_dispatch(parameter, addresses);
        }
      }
    }
  }
  store_addresses(call, expression, addresses);
}

void LibraryCalls::expose_function(const FunctionDecl &function, clang::SourceLocation location) {
  call_site_ = tree_.spot(location);
  AddressSets addresses;
  for (const ParmVarDecl *parameter : function.parameters()) {
    const QualType type = parameter->getType();
    const Cells cells{dispatch_cell(tree_, type, 0)};
    if (!holds_address(tree_, type)) {
      continue;
    }
    if (function.getBody() == nullptr && !is_trusted_parameter(function, type)) {
      record_use(cells, describe_escape(function));
    }
    addresses.push_back({get_target_type(type), cells});
    for (const StoredAddress &stored : find_stored_addresses(tree_, get_target_type(type))) {
      addresses.push_back({get_target_type(stored.type), {stored.cell}, true});
    }
  }
  apply_summary(summaries_.get_summary(function), addresses, function);
  if (const QualType result = function.getReturnType(); holds_address(tree_, result)) {
    add_matching_flows(addresses, get_referent_type(result),
                       dispatch_cell(tree_, result, of_result));
  }
}

} // namespace tare::fix
