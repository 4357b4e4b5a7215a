// Symbol resolution over objects and archives, by the rules that lld follows.
#pragma once

#include "model/image.h"

namespace tare {

using PartId = Id<struct Part>;

struct SymbolRef {
  PartId part;
  SymbolId symbol;
  bool operator==(const SymbolRef &) const = default;
};

struct LinkInput {
  const Image *image =
      nullptr;       ///< An object, or a shared library, which only defines and needs names.
  bool lazy = false; ///< An archive member, which is linked only if it is needed.
};

/// What a link makes of one input.
struct Resolution {
  bool linked = false;
  /// Sections of a COMDAT group that an earlier input also has.
  Table<SectionId, bool> discarded;
  /// The definition that each global symbol stands for, or the first mention if there is none.
  Table<SymbolId, SymbolRef> bound;
};

/// `wanted` are names that count as undefined from the start, such as the entry point.
Table<PartId, Resolution> resolve_symbols(const Table<PartId, LinkInput> &inputs,
                                          const std::vector<std::string> &wanted);

} // namespace tare
