#include "source/fix/exported_cells.h"

#include "source/fix/library.h"

#include <fmt/core.h>

namespace tare::fix {

using namespace clang;

Spot ExportedCells::get_location(const NamedDecl &declaration) {
  const Spot first = tree_.spot(declaration.getCanonicalDecl()->getLocation());
  return first ? first : tree_.spot(declaration.getLocation());
}

void ExportedCells::add_cell(Key key, const NamedDecl &owner) {
  if (const Spot location = get_location(owner)) {
    cells_[key].insert({location, fmt::format("`{}`", owner.getQualifiedNameAsString())});
  }
}

bool ExportedCells::is_exported(const NamedDecl &declaration) const {
  const auto *function = dyn_cast<FunctionDecl>(&declaration);
  const auto *method = dyn_cast<CXXMethodDecl>(&declaration);
  const bool is_virtual = method != nullptr && method->isVirtual();
  // A client compiles an inline function itself, and calls a virtual one without its symbol.
  const bool needs_symbol = !is_virtual && (function == nullptr || !function->isInlined());
  return declaration.isExternallyVisible() &&
         (is_virtual || declaration.getAccess() != AS_private) &&
         (!needs_symbol || scope_ == ExportScope::ExternalLinkage ||
          declaration.getVisibility() != HiddenVisibility);
}

void ExportedCells::visit_record(const RecordDecl &record, bool is_output) {
  const SourceManager &sources = tree_.context().getSourceManager();
  // A type that a source file defines is opaque to clients.
  if (sources.isWrittenInMainFile(sources.getExpansionLoc(record.getLocation()))) {
    return;
  }
  for (const FieldDecl *field : record.fields()) {
    if (field->getAccess() == AS_private) {
      continue;
    }
    if (field->getType()->isArrayType()) {
      visit_memory(field->getType(), is_output, *field);
      continue;
    }
    if (is_output && holds_address(tree_, field->getType())) {
      add_cell(cell_of(tree_, *field), *field);
    }
    visit_value(field->getType(), is_output, *field);
  }
  if (const auto *derived = dyn_cast<CXXRecordDecl>(&record)) {
    for (const CXXBaseSpecifier &base : derived->bases()) {
      visit_value(base.getType(), is_output, record);
    }
  }
}

void ExportedCells::visit_memory(QualType type, bool is_output, const NamedDecl &owner) {
  const QualType element = tree_.context().getBaseElementType(type);
  if (is_output && holds_address(tree_, element)) {
    add_cell(memory_cell(tree_, element), owner);
  }
  visit_value(element, is_output, owner);
}

void ExportedCells::visit_value(QualType type, bool is_output, const NamedDecl &owner) {
  const Type *canonical = type.getCanonicalType().getTypePtr();
  if (!visited_.emplace(canonical, is_output, get_location(owner).file).second) {
    return;
  }
  if (const auto *prototype = dyn_cast<FunctionProtoType>(canonical)) {
    for (const QualType parameter : prototype->param_types()) {
      if (holds_address(tree_, parameter)) {
        add_cell(dispatch_cell(tree_, parameter, 0), owner);
      }
      visit_value(parameter, true, owner);
    }
    if (is_output && holds_address(tree_, prototype->getReturnType())) {
      add_cell(dispatch_cell(tree_, prototype->getReturnType(), of_result), owner);
    }
  } else if (const QualType pointee = canonical->getPointeeType(); !pointee.isNull()) {
    const bool is_writable = !pointee->isFunctionType() && !pointee.isConstant(tree_.context());
    visit_memory(pointee, is_output || is_writable, owner);
  } else if (const RecordDecl *record = canonical->getAsRecordDecl();
             record != nullptr && is_standard(*record)) {
    for (const QualType argument : type_arguments(type)) {
      visit_memory(argument, is_output, owner);
    }
  } else if (record != nullptr && record->getDefinition() != nullptr) {
    visit_record(*record->getDefinition(), is_output);
  }
}

void ExportedCells::visit_function(const FunctionDecl &function) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  const bool is_virtual = method != nullptr && method->isVirtual();
  if (!is_virtual && !function.isThisDeclarationADefinition()) {
    return;
  }
  if (holds_address(tree_, function.getReturnType())) {
    add_cell(cell_in(tree_.key(function), of_result), function);
  }
  visit_value(function.getReturnType(), true, function);
  if (method != nullptr && method->isImplicitObjectMemberFunction()) {
    visit_value(method->getThisType(), false, function);
  }
  for (const ParmVarDecl *parameter : function.parameters()) {
    // A client may override a virtual function, and so receive its arguments.
    if (is_virtual && holds_address(tree_, parameter->getType())) {
      add_cell(virtual_cell(function, parameter->getFunctionScopeIndex()), function);
    }
    visit_value(parameter->getType(), is_virtual, function);
  }
}

void ExportedCells::visit_declaration(const Decl &declaration) {
  if (scope_ == ExportScope::None || !isa<FunctionDecl, VarDecl>(declaration) ||
      declaration.isTemplated() || declaration.isInvalidDecl() || declaration.isImplicit() ||
      isa<CXXDeductionGuideDecl>(declaration) || !is_exported(cast<NamedDecl>(declaration))) {
    return;
  }
  if (const auto *function = dyn_cast<FunctionDecl>(&declaration)) {
    visit_function(*function);
    add_cell(thrown_cell, *function);
  } else if (const auto &variable = cast<VarDecl>(declaration); variable.getType()->isArrayType()) {
    visit_memory(variable.getType(), true, variable);
  } else {
    if (holds_address(tree_, variable.getType())) {
      add_cell(cell_of(tree_, variable), variable);
    }
    visit_value(variable.getType(), true, variable);
  }
}

} // namespace tare::fix
