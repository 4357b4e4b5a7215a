// Patterns in the syntax tree that bear on addresses and calls.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

const clang::ValueDecl *named_by(const clang::Expr *place);
/// The variable or member that an lvalue is, as opposed to one that it refers to.
const clang::ValueDecl *holder_of(const clang::Expr *place);

/// Whether it is in the condition of a loop that steps one of its sides.
bool ends_a_walk(const clang::Stmt &comparison, const clang::Expr &left, const clang::Expr &right,
                 Parents parents);

/// Null unless it is an instance of a template.
const clang::TemplateArgumentList *arguments_of(const clang::Decl &declaration);
/// Adds what template arguments point to.
void add_addresses(llvm::ArrayRef<clang::TemplateArgument> arguments,
                   std::vector<const clang::ValueDecl *> &found);

/// A lambda's call operator, or for a generic one its instances.
llvm::SmallVector<const clang::FunctionDecl *> bodies_of(const clang::CXXRecordDecl &closure);

} // namespace tare::fix
