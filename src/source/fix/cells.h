// Names the places that may hold an address.
//
// Variables, parameters and results each have a cell. So has each member, for all objects of its
// class, and each type, for whatever is reached through a pointer. Calls through a pointer meet
// their functions in cells that go by type, and virtual calls in cells that go by name.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

/// Positions in a function besides those of its parameters.
constexpr std::size_t of_this = ~std::size_t{0};
constexpr std::size_t of_result = of_this - 1;

constexpr Key variadic_cell = cell(Cell::Stored, 0);
constexpr Key thrown_cell = cell(Cell::Stored, 1);
/// What a closure or coroutine holds. Its own code still reads that from the variables' cells.
constexpr Key captured_cell = cell(Cell::Stored, 2);

/// Variadic arguments whose format string is not a literal.
constexpr Key unknown_format_cell = cell(Cell::Stored, 3);

Key cell_in(Key function, std::size_t position);
Key virtual_cell(const clang::FunctionDecl &method, std::size_t position);
/// For an argument or result of this type, in a call through a pointer.
Key dispatch_cell(Tree &tree, clang::QualType type, std::size_t position);
/// The cell that gets an argument. The position after the last parameter is that of the rest.
Key parameter_cell(Tree &tree, const Call &call, std::size_t position);
/// The cell of a variable, parameter or member.
Key cell_of(Tree &tree, const clang::ValueDecl &declared);
/// Whatever of this type is reached through a pointer.
Key memory_cell(Tree &tree, clang::QualType type);
/// Where the address of a header object starts.
Key address_cell(Tree &tree, const clang::ValueDecl &object);

} // namespace tare::fix
