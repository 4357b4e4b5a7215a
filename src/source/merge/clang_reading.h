// What the files that call Clang for the merge share.
#pragma once

#include "source/frontend.h"
#include "source/merge/facts.h"

#include <clang/Lex/Preprocessor.h>

namespace tare::merge {

using TokenIndexes = llvm::DenseMap<clang::SourceLocation, Index>;

/// The text that would follow `#define`.
std::string definition_of(const clang::IdentifierInfo &name, const clang::MacroInfo &macro,
                          const clang::Preprocessor &preprocessor);

/// Adds the entities and declarations, and binds the tokens to them.
void read_declarations(clang::ASTContext &context, const TokenIndexes &indexes, UnitFacts &facts);

} // namespace tare::merge
