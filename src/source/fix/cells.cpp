#include "source/fix/cells.h"

#include "source/fix/library.h"

namespace tare::fix {

using namespace clang;

Key cell_in(Key function, std::size_t position) {
  return cell(position == of_result ? Cell::Stored : Cell::Parameter, mixed(function, position));
}

Key virtual_cell(const FunctionDecl &method, std::size_t position) {
  return cell_in(digest_of(method.getNameAsString()), position);
}

Key dispatch_cell(Tree &tree, QualType type, std::size_t position) {
  const QualType pointee = type->getPointeeType();
  return cell_in(tree.key(pointee.isNull() ? type : pointee),
                 position == of_result ? of_result : 0);
}

Key parameter_cell(Tree &tree, const Call &call, std::size_t position) {
  if (call.callee == nullptr) {
    return dispatch_cell(tree, call.arguments[position]->getType(), position);
  }
  return position < of_result && position >= call.callee->getNumParams() &&
                 call.callee->isVariadic()
             ? variadic_cell
         : call.is_virtual ? virtual_cell(*call.callee, position)
                           : cell_in(tree.key(*call.callee), position);
}

Key cell_of(Tree &tree, const ValueDecl &declared) {
  const auto *variable = dyn_cast<VarDecl>(&declared);
  if (const auto *parameter = dyn_cast<ParmVarDecl>(&declared);
      parameter != nullptr && isa<FunctionDecl>(parameter->getDeclContext())) {
    return cell_in(tree.key(*cast<FunctionDecl>(parameter->getDeclContext())),
                   parameter->getFunctionScopeIndex());
  }
  // The standard library's own code, which has no cells, writes fields such as `pair::first`.
  if (isa<FieldDecl>(declared) && is_standard(declared) && tree.is_system(declared)) {
    return memory_cell(tree, declared.getType());
  }
  if (variable == nullptr) {
    // Enclosing classes are left out, since C does not nest them.
    const DeclContext *scope = declared.getDeclContext();
    // The members of a union share their storage.
    const auto *record = dyn_cast<RecordDecl>(scope);
    Key key = record != nullptr && record->isUnion() ? 0 : digest_of(declared.getNameAsString());
    for (const DeclContext *each : {scope, scope->getEnclosingNamespaceContext()}) {
      const auto *owner = dyn_cast<NamedDecl>(each);
      key = mixed(key, owner == nullptr ? 0 : digest_of(owner->getNameAsString()));
    }
    return cell(Cell::Stored, key);
  }
  return variable->hasLocalStorage() ? cell(Cell::Local, variable->getID())
                                     : cell(Cell::Stored, tree.key(declared));
}

Key memory_cell(Tree &tree, QualType type) {
  return cell(Cell::Stored, tree.key(tree.context().getBaseElementType(type)));
}

Key address_cell(Tree &tree, const ValueDecl &object) {
  return cell(Cell::Address, tree.key(object));
}

} // namespace tare::fix
