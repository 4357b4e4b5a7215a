#include "dwarf/forms.h"

namespace tare::dwarf {

InitialLength read_initial_length(Reader &reader) {
  const std::uint32_t length = reader.u32();
  return length == DW_LENGTH_DWARF64 ? InitialLength{reader.u64(), DWARF64}
                                     : InitialLength{length, DWARF32};
}

Value read_value(Reader &reader, Form form, FormParams params) {
  while (form == DW_FORM_indirect) {
    form = static_cast<Form>(reader.uleb());
  }
  const auto number = [&](std::uint64_t value) { return Value{form, value, {}}; };
  const auto block = [&](std::uint64_t size) { return Value{form, 0, reader.bytes(size)}; };
  switch (form) {
  case DW_FORM_string:
    return {form, 0, as_bytes(reader.string())};
  case DW_FORM_block1:
    return block(reader.u8());
  case DW_FORM_block2:
    return block(reader.u16());
  case DW_FORM_block4:
    return block(reader.u32());
  case DW_FORM_block:
  case DW_FORM_exprloc:
    return block(reader.uleb());
  case DW_FORM_sdata:
    return number(static_cast<std::uint64_t>(reader.sleb()));
  case DW_FORM_udata:
  case DW_FORM_ref_udata:
  case DW_FORM_strx:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
  case DW_FORM_GNU_addr_index:
  case DW_FORM_GNU_str_index:
    return number(reader.uleb());
  default:
    break;
  }
  const std::optional<std::uint8_t> size = getFixedFormByteSize(form, params);
  if (!size) {
    throw Malformed("an attribute has an unknown form");
  }
  return *size <= 8 ? number(reader.number(*size)) : block(*size);
}

} // namespace tare::dwarf
