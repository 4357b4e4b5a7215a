// Describes a header's variable or function: what it is, and where its parts are written.
#pragma once

#include "source/fix/values.h"

namespace tare::fix {

/// `definition` must be a header object.
Object describe(Tree &tree, Values &values, const clang::DeclaratorDecl &definition);

} // namespace tare::fix
