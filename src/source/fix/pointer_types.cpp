#include "source/fix/pointer_types.h"

#include "base/sorted.h"
#include "source/fix/library.h"

#include <llvm/ADT/SmallPtrSet.h>

namespace tare::fix {
namespace {

using namespace clang;

const Type *get_canonical_element(QualType type) {
  return type.getNonReferenceType()
      ->getBaseElementTypeUnsafe()
      ->getCanonicalTypeInternal()
      .getTypePtr();
}

/// Whether the first template argument of `type` is another iterator, and not an element type.
bool is_iterator_adaptor(QualType type) {
  return is_any(standard_name(type),
                {"__normal_iterator", "__wrap_iter", "reverse_iterator", "move_iterator",
                 "counted_iterator", "common_iterator", "basic_const_iterator", "subrange"});
}

class StoredAddressFinder {
public:
  explicit StoredAddressFinder(Tree &tree) : tree_(tree) {}

  void visit_object(QualType written) {
    const QualType type(get_canonical_element(written), 0);
    if (!visited_.insert(type.getTypePtr()).second) {
      return;
    }
    if (type->isPointerType() || (holds_address(tree_, type) && !is_value_class(type))) {
      addresses_.push_back({type, memory_cell(tree_, type)});
    }
    if (const auto *member = type->getAs<MemberPointerType>()) {
      visit_object(QualType(member->getClass(), 0));
    } else if (is_smart_pointer_to_const(type)) {
      visit_object(tree_.context().getPointerType(type_arguments(type).front()));
    } else if (is_iterator_adaptor(type)) {
      visit_pointee(type_arguments(type).front());
    } else if (const RecordDecl *record = type->getAsRecordDecl();
               record != nullptr && !is_character_sequence(type)) {
      visit_record(type, *record);
    }
  }

  void visit_pointee(QualType type) {
    if (is_iterator_adaptor(type)) {
      visit_pointee(type_arguments(type).front());
    } else if (type->isPointerType()) {
      visit_object(type->getPointeeType());
    } else {
      for (const QualType argument : type_arguments(type)) {
        visit_object(argument);
      }
    }
  }

  std::vector<StoredAddress> take_addresses() { return std::move(addresses_); }

private:
  void visit_record(QualType type, const RecordDecl &record) {
    if (is_standard(record)) {
      const std::vector<QualType> arguments = type_arguments(type);
      for (const QualType argument : arguments) {
        visit_object(argument);
      }
      for (const FieldDecl *field : record.fields()) {
        if (arguments.empty() && field->getAccess() == AS_public) {
          visit_object(field->getType());
        }
      }
      return;
    }
    for (const FieldDecl *field : record.fields()) {
      const QualType field_type = field->getType();
      if (holds_address(tree_, field_type) && !field_type->isArrayType()) {
        addresses_.push_back({field_type, cell_of(tree_, *field), true});
      }
      // `memory_cell` receives a pointer field only if code takes the address of that field.
      if (field_type->getPointeeType().isNull()) {
        visit_object(field_type);
      }
    }
    if (const auto *derived = dyn_cast<CXXRecordDecl>(&record);
        derived != nullptr && derived->hasDefinition()) {
      for (const CXXBaseSpecifier &base : derived->bases()) {
        visit_object(base.getType());
      }
    }
  }

  Tree &tree_;
  llvm::SmallPtrSet<const Type *, 16> visited_;
  std::vector<StoredAddress> addresses_;
};

std::vector<QualType> get_component_types(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  std::vector<QualType> components;
  if (record == nullptr) {
    return components;
  }
  if (is_standard(*record)) {
    for (const QualType argument : type_arguments(type)) {
      append(components, std::array{argument, get_target_type(argument)});
    }
    return components;
  }
  for (const FieldDecl *field : record->fields()) {
    components.push_back(field->getType());
  }
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record);
      derived != nullptr && derived->hasDefinition()) {
    for (const CXXBaseSpecifier &base : derived->bases()) {
      components.push_back(base.getType());
    }
  }
  return components;
}

} // namespace

QualType get_target_type(QualType type) {
  const QualType pointee = type->getPointeeType();
  return {get_canonical_element(pointee.isNull() ? type : pointee), 0};
}

QualType get_referent_type(QualType type) {
  const std::vector<QualType> arguments = type_arguments(type);
  return get_target_type(arguments.empty() ? type : arguments.front());
}

std::vector<StoredAddress> find_stored_addresses(Tree &tree, QualType type) {
  StoredAddressFinder finder(tree);
  finder.visit_object(type);
  return finder.take_addresses();
}

std::vector<StoredAddress> find_pointee_addresses(Tree &tree, QualType type) {
  StoredAddressFinder finder(tree);
  finder.visit_pointee(type);
  return finder.take_addresses();
}

bool is_pointee_convertible(QualType source, QualType target) {
  const CXXRecordDecl *derived = source->getAsCXXRecordDecl();
  const CXXRecordDecl *base = target->getAsCXXRecordDecl();
  return target->isVoidType() || get_canonical_element(source) == get_canonical_element(target) ||
         (source->isFunctionType() && target->isFunctionType()) ||
         (derived != nullptr && base != nullptr && derived->hasDefinition() &&
          derived->isDerivedFrom(base));
}

bool may_contain(QualType whole, QualType part) {
  llvm::SmallPtrSet<const Type *, 16> visited;
  std::vector<QualType> pending{whole};
  while (!pending.empty()) {
    const QualType type(get_canonical_element(pending.back()), 0);
    pending.pop_back();
    if (is_pointee_convertible(type, part)) {
      return true;
    }
    if (visited.insert(type.getTypePtr()).second) {
      append(pending, get_component_types(type));
    }
  }
  return false;
}

Key get_representation_cell(Tree &tree, QualType type) {
  return cell(Cell::Address, mixed(memory_cell(tree, type), 0));
}

QualType get_reinterpreted_type(const CastExpr &conversion) {
  const QualType operand = conversion.getSubExpr()->getType();
  if (conversion.getCastKind() == CK_BitCast) {
    return operand->getPointeeType();
  }
  return conversion.getCastKind() == CK_LValueBitCast ? operand : QualType();
}

} // namespace tare::fix
