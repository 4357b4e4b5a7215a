// Keeps what stays outside the merged file linked as it was.
#pragma once

#include "source/merge/demands.h"
#include "source/merge/flags.h"

namespace tare::merge {

/// The merged file comes first in its link. Throws Error, as a refusal, if that moves a constructor
/// or an entry of a section in front of one that stays outside.
void check_link_order(const Job &job, const Units &units, Replay &replay);

/// For a library that is not linked. Throws Error, as a refusal, if a symbol that is strong in the
/// separate units is weak in the object at `merged`.
void check_weak_symbols(const Units &units, const Separate &separate, const std::string &merged);

} // namespace tare::merge
