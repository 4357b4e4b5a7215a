// Changes to a declaration's storage class and attributes, as changes to its tokens.
#pragma once

#include "source/merge/facts.h"

namespace tare::merge {

enum class Means : std::uint8_t {
  Rewrite,
  Rename, ///< It can be made where the name is spelled, or by a macro.
  Alias,  ///< A macro around the chunk makes it.
};

struct TokenChange {
  std::string before;                 ///< A word that goes in front of it.
  std::optional<std::string> instead; ///< Empty to take it out.
  Means means = Means::Rewrite;
};
using TokenChanges = std::map<Index, TokenChange>;

/// Gives the declaration's statement `static` or `extern`, and takes out what that rules out.
TokenChanges change_storage(const UnitFacts &facts, const Declaration &declaration,
                            const std::string &storage);

/// Takes the attributes with these names out of a declaration's statement.
void remove_attributes(const UnitFacts &facts, const Declaration &declaration, Choices names,
                       TokenChanges &changes);

/// Whether the changes can be made without writing out a macro that another compiler may define
/// otherwise.
bool are_portable(const UnitFacts &facts, const TokenChanges &changes);

} // namespace tare::merge
