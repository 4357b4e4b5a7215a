// Type-based alias queries: which addresses an object stores, and what a pointer can point into.
#pragma once

#include "source/fix/cells.h"

namespace tare::fix {

/// A pointer, iterator or view that is part of an object or an element of a container.
struct StoredAddress {
  clang::QualType type;
  Key cell = 0;
  bool is_field = false; ///< `cell` is that of a field, not the `memory_cell` of `type`.
};

/// The pointee of a pointer, reference or array; `type` itself for an iterator, view or container.
clang::QualType get_target_type(clang::QualType type);

/// As `get_target_type`, but the element type for an iterator, view or smart pointer.
clang::QualType get_referent_type(clang::QualType type);

/// The addresses in an object of `type`, including its elements. Pointers are not followed.
std::vector<StoredAddress> find_stored_addresses(Tree &tree, clang::QualType type);
/// Those in the elements of the range that a pointer or iterator of `type` refers to.
std::vector<StoredAddress> find_pointee_addresses(Tree &tree, clang::QualType type);

/// Whether a pointer to `source` converts implicitly to a pointer to `target`, ignoring qualifiers.
bool is_pointee_convertible(clang::QualType source, clang::QualType target);
/// Whether an object of type `whole` may be, contain or refer to an object of type `part`.
bool may_contain(clang::QualType whole, clang::QualType part);

/// Stands for the address of any object of `type` after a cast to another pointer type.
Key get_representation_cell(Tree &tree, clang::QualType type);
/// The type whose object representation `conversion` exposes; null if it is another kind of cast.
clang::QualType get_reinterpreted_type(const clang::CastExpr &conversion);

} // namespace tare::fix
