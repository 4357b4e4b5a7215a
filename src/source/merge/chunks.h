// What the tokens alone tell: where declarations begin and end, and names that the tree does not
// bind.
#pragma once

#include "source/merge/facts.h"

namespace tare::merge {

/// Needs the declarations. Fills in the chunks, and completes the declarations and bindings.
void cut_into_chunks(UnitFacts &facts);

/// Whether a raw name could stand for a function, variable or type. The body of a macro counts only
/// `with_macros`.
bool may_name_entity(const FileText &file, const RawToken &token, bool with_macros);

inline bool introduces_tag(std::string_view word) {
  return is_any(word, {"struct", "union", "enum"});
}

} // namespace tare::merge
