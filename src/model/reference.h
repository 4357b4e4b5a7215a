// One byte range's use of another, however it was found.
#pragma once

#include "model/image.h"

namespace tare {

using BlockId = Id<struct Block>;

enum class Use : std::uint8_t {
  Call,    ///< A direct call or jump.
  Address, ///< The target's address is formed or stored.
  Access,  ///< The target is read or written in place.
  Implied, ///< No bytes encode it: a function needs its exception table, say.
};

struct Reference {
  Place site;
  Place target;    ///< Nowhere if `symbol` is undefined.
  SymbolId symbol; ///< Set when a relocation names one, since the linker may bind it elsewhere.
  std::int32_t excess = 0; ///< How far an addend reaches beyond `target`.
  BlockId to;
  Field field = Field::None;
  Use use = Use::Address;
  bool guessed = false; ///< A number that has the value of an address, and may be just a number.

  /// It follows from other references, as an offset from one of them, and has no bits of its own.
  [[nodiscard]] bool is_inferred_only() const { return guessed && field == Field::None; }
};

} // namespace tare
