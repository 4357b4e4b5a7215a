// What tare knows of the C and C++ libraries, whose code it cannot wholly see.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

/// In `std`, or in a namespace or class inside it.
bool is_standard(const clang::Decl &declaration);
/// The name of a class of the standard library; otherwise empty.
std::string_view standard_name(clang::QualType type);
/// Whether calls of `function` go to `LibraryCalls`. The flow analysis covers all other functions,
/// including the templates of third-party system headers.
bool is_summarized(Tree &tree, const clang::FunctionDecl &function);
/// Whether `callee` is the call operator of `std::function` or a similar wrapper.
bool is_type_erased_call(const clang::FunctionDecl &callee);
/// Whether `expression` compares or subtracts two iterators of class type.
bool is_iterator_comparison(const clang::Expr &expression);

/// A standard string, string view or character traits class, of any character type.
bool is_character_sequence(clang::QualType type);
bool is_smart_pointer_to_const(clang::QualType type);
/// `std::string`, whatever its qualifiers.
bool is_string(clang::QualType type);
bool is_iterator(clang::QualType type);
/// Those of a class template's instance.
std::vector<clang::QualType> type_arguments(clang::QualType type);

/// A class that owns its contents, and shares nothing with its copies that can change.
bool is_value_class(clang::QualType type);

/// Whether a value of the type can point into another object. The project's own classes do not
/// count, since their members are followed one by one.
bool holds_address(Tree &tree, clang::QualType type);

/// What lets a const object of the type change; empty if nothing does. One that is constructed may
/// own what it points to.
std::string way_to_write(Tree &tree, clang::QualType type, bool constructed);

/// Whether a library's function touches nothing but its arguments and the heap.
bool is_harmless(Tree &tree, const clang::FunctionDecl &function);
/// The project's functions and function objects that a library's function is given.
std::vector<const clang::FunctionDecl *> callbacks_of(const Call &call);
/// The project's parameters and members that it may hand an argument on to: those of callbacks, and
/// those of what it constructs, as `emplace_back` and `make_unique` do.
std::vector<const clang::ValueDecl *> receivers_of(Tree &tree, const Call &call);
/// Whether the result of a library's free function can point into this argument. What an algorithm
/// finds lies in its range, and not in the value that it looks for.
bool may_come_from(const Call &call, const clang::Expr &argument, const clang::Expr &result);
/// Whether what a function is given may be used after it has returned.
bool keeps_argument(const clang::FunctionDecl &function);

} // namespace tare::fix
