#include "dwarf/abbreviations.h"

#include "base/sorted.h"

namespace tare::dwarf {
namespace {

/// Which other section an attribute is an offset into, if any.
std::optional<Step::Kind> offset_kind(AttributeSpec spec, unsigned version) {
  if (spec.form == DW_FORM_strp) {
    return Step::Kind::String;
  }
  if (spec.form == DW_FORM_line_strp) {
    return Step::Kind::LineString;
  }
  const bool is_offset =
      spec.form == DW_FORM_sec_offset ||
      (version < 4 && (spec.form == DW_FORM_data4 || spec.form == DW_FORM_data8));
  if (is_offset && spec.name == DW_AT_ranges) {
    return Step::Kind::Ranges;
  }
  if (is_offset && (spec.name == DW_AT_location || spec.name == DW_AT_frame_base ||
                    spec.name == DW_AT_GNU_locviews)) {
    return Step::Kind::Locations;
  }
  return std::nullopt;
}

Step::Kind variable_kind(Form form) {
  switch (form) {
  case DW_FORM_udata:
  case DW_FORM_sdata:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
    return Step::Kind::Number;
  case DW_FORM_exprloc:
    return Step::Kind::Block;
  default:
    return Step::Kind::Other;
  }
}

} // namespace

void Abbreviations::add_attribute(Abbreviation &entry, AttributeSpec spec) {
  attributes_.push_back(spec);
  ++entry.attribute_count;
  entry.ends_in_sibling = spec.name == DW_AT_sibling && spec.form == DW_FORM_ref4;
  entry.has_value |= entry.tag == DW_TAG_variable && spec.name == DW_AT_const_value;
  if (entry.tag == DW_TAG_subprogram) {
    entry.has_address |= spec.name == DW_AT_low_pc || spec.name == DW_AT_ranges;
  } else if (entry.tag == DW_TAG_variable && spec.name == DW_AT_location) {
    entry.has_address =
        spec.form == DW_FORM_exprloc || spec.form == DW_FORM_block1 || spec.form == DW_FORM_block;
  }
  const auto offset = stop_at_offsets_ ? offset_kind(spec, params_.Version) : std::nullopt;
  if (const auto size = getFixedFormByteSize(spec.form, params_); size && !offset) {
    entry.tail += *size;
    return;
  }
  steps_.push_back({entry.tail, spec.form, offset.value_or(variable_kind(spec.form))});
  ++entry.step_count;
  entry.tail = 0;
}

void Abbreviations::load(Reader table, FormParams params, bool stop_at_offsets) {
  const Source source{table.bytes(0).data(), params.Version, params.AddrSize, params.Format,
                      stop_at_offsets};
  if (source == source_) {
    return;
  }
  source_ = {};
  params_ = params;
  stop_at_offsets_ = stop_at_offsets;
  list_.clear();
  attributes_.clear();
  steps_.clear();
  while (const std::uint64_t code = table.done() ? 0 : table.uleb()) {
    Abbreviation entry;
    entry.code = code;
    entry.tag = static_cast<Tag>(table.uleb());
    entry.has_children = table.u8() == DW_CHILDREN_yes;
    entry.first_attribute = static_cast<std::uint32_t>(attributes_.size());
    entry.first_step = static_cast<std::uint32_t>(steps_.size());
    while (true) {
      const auto name = static_cast<Attribute>(table.uleb());
      const auto form = static_cast<Form>(table.uleb());
      if (name == 0 && form == 0) {
        break;
      }
      add_attribute(entry, {name, form, form == DW_FORM_implicit_const ? table.sleb() : 0});
    }
    list_.push_back(entry);
  }
  sort_by(list_, &Abbreviation::code);
  source_ = source;
}

const Abbreviation &Abbreviations::search(std::uint64_t code) const {
  const Abbreviation *found = find_sorted(list_, code, &Abbreviation::code);
  if (found == nullptr) {
    throw Malformed("an entry uses an abbreviation that its unit does not have");
  }
  return *found;
}

} // namespace tare::dwarf
