#include "source/fix/addresses.h"

#include "base/sorted.h"
#include "source/fix/library.h"
#include "source/fix/owners.h"
#include "source/fix/pointer_types.h"
#include "source/fix/syntax.h"
#include "source/fix/trusted_functions.h"

#include <clang/AST/StmtCXX.h>

namespace tare::fix {
using namespace clang;

void Addresses::flow(const Cells &from, const Cells &to) {
  for (const Key source : from) {
    for (const Key target : to) {
      flows_.edges.emplace_back(source, target);
    }
  }
}

void Addresses::enter(const FunctionDecl &function) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  const Key own = tree_.key(function);
  if (method != nullptr && method->isVirtual()) {
    for (std::size_t position = of_this; position != function.getNumParams(); ++position) {
      flow({virtual_cell(function, position)}, {cell_in(own, position)});
    }
    flow({cell_in(own, of_result)}, {virtual_cell(function, of_result)});
  }
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function)) {
    origins_.enter(&function);
    for (const CXXCtorInitializer *part : constructor->inits()) {
      construct_at({cell_in(own, of_this)}, part->getInit());
    }
  }
}

void Addresses::construct_at(const Cells &addresses, const Expr *initialiser) {
  const Expr *inner = initialiser != nullptr ? initialiser->IgnoreImplicit() : nullptr;
  if (inner == nullptr || !inner->getType()->getBaseElementTypeUnsafe()->isRecordType()) {
    return;
  }
  if (const auto *construction = dyn_cast<CXXConstructExpr>(inner);
      construction != nullptr && !is_summarized(tree_, *construction->getConstructor())) {
    flow(addresses, {cell_in(tree_.key(*construction->getConstructor()), of_this)});
  }
  if (!isa<CXXConstructExpr>(inner) || cast<CXXConstructExpr>(inner)->isElidable()) {
    for (const Stmt *part : inner->children()) {
      construct_at(addresses, dyn_cast_or_null<Expr>(part));
    }
  }
}

void Addresses::visit_instance(const Decl &declaration) {
  std::vector<const ValueDecl *> given;
  if (const TemplateArgumentList *arguments = arguments_of(declaration)) {
    add_addresses(arguments->asArray(), given);
  }
  for (const ValueDecl *each : given) {
    if (each != nullptr && tree_.is_header_object(*each)) {
      note(flows_.keyed, address_cell(tree_, *each),
           {tree_.spot(declaration.getLocation()), "an argument of the template"});
    }
  }
}

void Addresses::initialise(const ValueDecl &declared, const Expr &value) {
  // Only its members reach what an owner keeps, and their results count as addresses in it.
  if (tree_.is_header_object(declared) && !Ownership::of(tree_, declared.getType())) {
    construct_at({address_cell(tree_, declared)}, &value);
  }
  if (holds_address(tree_, declared.getType())) {
    flow(origins_.sources(&value),
         {declared.getType()->isArrayType() ? memory_cell(tree_, declared.getType())
                                            : cell_of(tree_, declared)});
  }
}

void Addresses::compare(const Stmt &whole, const Expr &left, const Expr &right, bool is_distance,
                        Parents parents) {
  const auto value_of = [&](const Expr &side) {
    return side.isGLValue() ? origins_.contents(&side) : origins_.sources(&side);
  };
  const auto *counter = dyn_cast_or_null<VarDecl>(holder_of(&left));
  // Only a range-for has implicit variables, and both its ends come from one range.
  if (counter != nullptr && counter->isImplicit() && !counter->isInitCapture()) {
    return;
  }
  Comparison comparison{tree_.spot(left.getExprLoc()), value_of(left), value_of(right)};
  if (!comparison.left.empty() && !comparison.right.empty()) {
    comparison.spans_range = is_distance || ends_a_walk(whole, left, right, parents);
    flows_.comparisons.insert(std::move(comparison));
  }
}

void Addresses::use_as_key(const Cells &cells, const Expr &where, const char *what) {
  for (const Key each : cells) {
    note(flows_.keyed, each, {tree_.spot(where.getExprLoc()), what});
  }
}

void Addresses::visit_list(QualType type, ArrayRef<Expr *> values, const FieldDecl *in_union) {
  const RecordDecl *record = type->getAsRecordDecl();
  if (record == nullptr) {
    return;
  }
  const auto *with_bases = dyn_cast<CXXRecordDecl>(record);
  unsigned index = with_bases != nullptr ? with_bases->getNumBases() : 0;
  for (const FieldDecl *field : record->fields()) {
    if (!field->isUnnamedBitField() && index < values.size() &&
        (!record->isUnion() || field == in_union)) {
      initialise(*field, *values[index++]);
    }
  }
}

void Addresses::visit_library_call(const Call &call, const Expr &expression, Parents parents) {
  if (is_iterator_comparison(expression)) {
    const auto &operation = cast<CXXOperatorCallExpr>(expression);
    compare(expression, *operation.getArg(0), *operation.getArg(1), !operation.isComparisonOp(),
            parents);
    return;
  }
  library_calls_.visit_call(call, expression);
  const QualType owner =
      call.object != nullptr ? call.object->IgnoreParenImpCasts()->getType() : QualType();
  Cells all = call.object != nullptr ? origins_.handed_over(call.object) : Cells();
  for (const Expr *argument : call.arguments) {
    const Cells value = argument->isGLValue() && holds_address(tree_, argument->getType())
                            ? origins_.contents(argument)
                            : origins_.sources(argument);
    if (keeps_argument(*call.callee)) {
      flow(value, {variadic_cell});
    } else if (call.object != nullptr && call.object->isGLValue() && !owner.isConstQualified() &&
               holds_address(tree_, argument->getType())) {
      flow(value, origins_.contents(call.object));
    }
    append(all, origins_.handed_over(argument));
  }
  for (const ValueDecl *receiver :
       all.empty() ? std::vector<const ValueDecl *>() : receivers_of(tree_, call)) {
    flow(all, {cell_of(tree_, *receiver)});
  }
}

void Addresses::visit_call(const Call &call, const Expr &expression, Parents parents) {
  const bool is_library = call.callee != nullptr && is_summarized(tree_, *call.callee);
  // What `std::function` calls is not known here.
  const bool is_hidden = is_library && is_type_erased_call(*call.callee);
  if (is_library) {
    visit_library_call(call, expression, parents);
  }
  if ((is_library && !is_hidden) || (call.callee != nullptr && call.callee->isTrivial())) {
    return;
  }
  const Call made = is_hidden ? Call{nullptr, nullptr, call.arguments} : call;
  const auto *prototype = call.callee == nullptr
                              ? get_target_type(cast<CallExpr>(expression).getCallee()->getType())
                                    ->getAs<FunctionProtoType>()
                              : nullptr;
  const std::size_t named_count =
      prototype != nullptr ? prototype->getNumParams() : call.arguments.size();
  const auto pass = [&](const Expr *argument, std::size_t position) {
    const Cells cells = origins_.sources(argument);
    if (cells.empty()) {
      return;
    }
    const Key parameter = parameter_cell(tree_, made, position);
    flow(cells, {parameter});
    const bool is_variadic =
        made.callee == nullptr ? position >= named_count : parameter == variadic_cell;
    if (is_variadic) {
      flow(cells, {variadic_cell});
      const FormatKind format = classify_format(call);
      if (format == FormatKind::WithPointer) {
        use_as_key(cells, expression, "printed");
      } else if (format == FormatKind::Unknown) {
        flow(cells, {unknown_format_cell});
      }
    }
    if (made.callee == nullptr || made.is_virtual) {
      flows_.dispatched.insert(parameter);
    } else if (!made.callee->isDefined()) {
      flows_.unseen.emplace(parameter, tree_.key(*made.callee));
    }
  };
  if (made.callee != nullptr) {
    pass(made.object, of_this);
  } else if (made.object != nullptr) {
    const Key object = dispatch_cell(tree_, made.object->getType(), 0);
    flow(origins_.sources(made.object), {object});
    flows_.dispatched.insert(object);
  }
  for (std::size_t position = 0; position < made.arguments.size(); ++position) {
    pass(made.arguments[position], position);
  }
}

void Addresses::visit_type_punning(const Stmt &statement) {
  const auto use_stored_addresses = [&](QualType type, const Expr &location, const char *what) {
    for (const StoredAddress &stored : find_stored_addresses(tree_, type)) {
      use_as_key({stored.cell}, location, what);
    }
  };
  const auto is_integer = [](QualType type) { return get_target_type(type)->isIntegerType(); };
  if (const auto *bit_cast = dyn_cast<BuiltinBitCastExpr>(&statement)) {
    use_stored_addresses(bit_cast->getSubExpr()->getType(), *bit_cast, "read as bytes");
    use_as_key(origins_.contents(bit_cast->getSubExpr()), *bit_cast, "read as bytes");
  } else if (const auto *conversion = dyn_cast<CastExpr>(&statement);
             conversion != nullptr && !get_reinterpreted_type(*conversion).isNull()) {
    const Deed read{tree_.spot(conversion->getExprLoc()), "read as bytes"};
    for (const Key each :
         is_integer(conversion->getType()) ? origins_.sources(conversion) : Cells()) {
      note(flows_.byte_reads, each, read);
    }
    // A function pointer made from a data pointer, as from `dlsym`, may call any code.
    if (const auto *prototype = get_target_type(conversion->getType())->getAs<FunctionProtoType>();
        prototype != nullptr && !get_reinterpreted_type(*conversion)->isFunctionType()) {
      for (const QualType parameter : prototype->param_types()) {
        use_as_key({dispatch_cell(tree_, parameter, 0)}, *conversion,
                   "passed to a function pointer that is cast from a data pointer");
      }
    }
  } else if (const auto *member = dyn_cast<MemberExpr>(&statement)) {
    if (const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
        field != nullptr && field->getParent()->isUnion() &&
        field->getType()->getBaseElementTypeUnsafe()->isIntegerType()) {
      use_stored_addresses(tree_.context().getRecordType(field->getParent()), *member,
                           "stored in a union that is accessed as an integer");
    }
  } else if (isa<AtomicExpr, AsmStmt>(statement)) {
    for (const Stmt *child : statement.children()) {
      const auto &operand = *cast<Expr>(child);
      const char *what = "an operand of an atomic builtin or of inline assembly";
      use_as_key(origins_.sources(&operand), operand, what);
      use_stored_addresses(get_target_type(operand.getType()), operand, what);
    }
  }
}

void Addresses::visit(const Stmt &statement, Parents parents, const FunctionDecl *function) {
  origins_.enter(function);
  visit_type_punning(statement);
  const auto *expression = dyn_cast<Expr>(&statement);
  const auto *binary = dyn_cast<BinaryOperator>(&statement);
  const auto *conversion = dyn_cast<CastExpr>(&statement);
  if (const auto *result = dyn_cast<ReturnStmt>(&statement);
      result != nullptr && function != nullptr) {
    flow(origins_.sources(result->getRetValue()), {cell_in(tree_.key(*function), of_result)});
  } else if (binary != nullptr && binary->getOpcode() == BO_Assign) {
    flow(origins_.sources(binary->getRHS()), origins_.contents(binary->getLHS()));
  } else if (binary != nullptr && (binary->isComparisonOp() || binary->getOpcode() == BO_Sub) &&
             binary->getRHS()->getType()->isPointerType()) {
    compare(statement, *binary->getLHS(), *binary->getRHS(), !binary->isComparisonOp(), parents);
  } else if (conversion != nullptr && conversion->getCastKind() == CK_PointerToIntegral) {
    use_as_key(origins_.sources(conversion->getSubExpr()), *conversion, "turned into a number");
  } else if (isa<CXXConstCastExpr, CStyleCastExpr>(statement)) {
    const auto is_const = [](const Expr &side) {
      const QualType type = side.isGLValue() ? side.getType() : side.getType()->getPointeeType();
      return type.isNull() || type.isConstQualified();
    };
    for (const Key each :
         is_const(*conversion) ? Cells() : origins_.sources(conversion->getSubExpr())) {
      note(flows_.opened, each, {tree_.spot(conversion->getExprLoc()), "its const is cast away"});
    }
  } else if (const auto *list = dyn_cast<InitListExpr>(&statement);
             list != nullptr && !list->isTransparent()) {
    visit_list(list->getType(), list->inits(), list->getInitializedFieldInUnion());
  } else if (const auto *parts = dyn_cast<CXXParenListInitExpr>(&statement)) {
    visit_list(parts->getType(), parts->getInitExprs(), parts->getInitializedFieldInUnion());
  } else if (const auto *made = dyn_cast<CXXNewExpr>(&statement)) {
    flow(origins_.sources(made->getInitializer()), {memory_cell(tree_, made->getAllocatedType())});
  } else if (const auto *lambda = dyn_cast<LambdaExpr>(&statement)) {
    for (const Expr *captured : lambda->capture_inits()) {
      flow(captured != nullptr ? origins_.handed_over(captured) : Cells(), {captured_cell});
    }
  } else if (isa<CoroutineBodyStmt>(statement) && function != nullptr) {
    for (const ParmVarDecl *parameter : function->parameters()) {
      flow({cell_of(tree_, *parameter)}, {captured_cell});
    }
  } else if (const auto *thrown = dyn_cast<CXXThrowExpr>(&statement)) {
    flow(origins_.sources(thrown->getSubExpr()), {thrown_cell});
  } else if (const auto *handler = dyn_cast<CXXCatchStmt>(&statement);
             handler != nullptr && handler->getExceptionDecl() != nullptr &&
             handler->getCaughtType().getNonReferenceType()->isPointerType()) {
    flow({thrown_cell}, {cell_of(tree_, *handler->getExceptionDecl()),
                         memory_cell(tree_, handler->getCaughtType().getNonReferenceType())});
  } else if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(&statement);
             temporary != nullptr && temporary->getType()->isPointerType()) {
    flow(origins_.sources(temporary->getSubExpr()), {memory_cell(tree_, temporary->getType())});
  } else if (const std::optional<Call> call = Call::of(statement)) {
    visit_call(*call, *expression, parents);
  }
}

void Addresses::expose(const FunctionDecl &function, clang::SourceLocation location) {
  if (is_summarized(tree_, function)) {
    library_calls_.expose_function(function, location);
    return;
  }
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  const Call call{&function, nullptr, {}, method != nullptr && method->isVirtual()};
  if (method != nullptr && method->isImplicitObjectMemberFunction()) {
    flow({dispatch_cell(tree_, method->getThisType(), 0)}, {parameter_cell(tree_, call, of_this)});
  }
  for (const ParmVarDecl *parameter : function.parameters()) {
    if (holds_address(tree_, parameter->getType())) {
      const Key target = parameter_cell(tree_, call, parameter->getFunctionScopeIndex());
      flow({dispatch_cell(tree_, parameter->getType(), 0)}, {target});
      if (!function.isDefined() && !call.is_virtual) {
        flows_.unseen.emplace(target, tree_.key(function));
      }
    }
  }
  flow({cell_in(tree_.key(function), of_result)},
       {dispatch_cell(tree_, function.getReturnType(), of_result)});
}

Flows Addresses::finish() {
  // Once its own address is known, a variable can be read and written through a pointer.
  for (const auto &[variable, memory] : origins_.addressed()) {
    flow({variable}, {memory});
    flow({memory}, {variable});
  }
  flows_.representations = origins_.take_representations();
  return without_locals(std::move(flows_));
}

} // namespace tare::fix
