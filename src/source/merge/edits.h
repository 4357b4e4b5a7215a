// What changes in one unit: first as tokens, and then as text.
#pragma once

#include "source/merge/plan.h"
#include "source/merge/storage.h"

namespace tare::merge {

struct Edit {
  Span bytes;
  std::string text;
};

/// What is written around a chunk.
struct Frame {
  Words lines_before;
  std::string prefix;
  Words lines_after;
  /// Macros that stand for a new name, or for a function's old one, while the chunk is read.
  std::map<std::string, std::string> aliases;
};

/// An #error for a branch that was not analysed, which goes behind the directive that opens it.
struct BranchStop {
  const FileText *file = nullptr;
  Index offset = 0;
  std::string line;
};

struct UnitEdits {
  TokenChanges tokens;                  ///< What the check holds the edits to.
  std::map<Index, Frame> frames;        ///< By chunk.
  std::vector<std::vector<Edit>> edits; ///< By inclusion, in order.
  std::vector<BranchStop> stops;
  Words last_lines; ///< For the end of the merged file.
};

// The stages, in order.
UnitEdits change_tokens(const Plan &plan, Index unit, const Lessons &lessons, bool is_gcc);
void edit_text(const Plan &plan, Index unit, const Lessons &lessons, UnitEdits &result);
void edit_unanalysed_text(const Plan &plan, Index unit, UnitEdits &result);

/// Whether a macro can stand for a name throughout a chunk, since it means one entity there.
bool can_alias(const UnitFacts &facts, const Chunk &chunk, std::string_view name, Index entity);

/// Tokens as a line of C.
std::string spaced(const Words &tokens);

/// The words by which a function reads its own name.
inline bool names_function(std::string_view word) {
  return is_any(word, {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "__builtin_FUNCTION"});
}

/// Makes one of those words give a string throughout a chunk. Returns the string.
std::string alias_function_name(std::string_view word, std::string_view value, Frame &frame);

/// Stands in front of what must keep its place in the file. The prelude defines it.
constexpr std::string_view in_order_macro = "TARE_IN_ORDER";

} // namespace tare::merge
