// Attribute values, in whichever form they are stored.
#pragma once

#include "base/reader.h"

#include <llvm/BinaryFormat/Dwarf.h>

namespace tare::dwarf {

using namespace llvm::dwarf;

struct Value {
  Form form = Form(0); ///< 0 if the attribute is absent.
  std::uint64_t number = 0;
  Bytes bytes; ///< A block, or a string stored in place.
  explicit operator bool() const { return form != 0; }
};

/// The length that starts each unit and table, which also tells the width of its offsets.
struct InitialLength {
  std::uint64_t length = 0;
  DwarfFormat format = DWARF32;
};
InitialLength read_initial_length(Reader &reader);

/// A DW_FORM_implicit_const value is in the abbreviation, so it reads as 0 here.
Value read_value(Reader &reader, Form form, FormParams params);

} // namespace tare::dwarf
