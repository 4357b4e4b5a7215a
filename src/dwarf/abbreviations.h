// A unit's abbreviations, each compiled to the few steps that it takes to pass over an entry.
#pragma once

#include "dwarf/forms.h"

#include <algorithm>
#include <vector>

namespace tare::dwarf {

struct AttributeSpec {
  Attribute name;
  Form form;
  std::int64_t constant; ///< For DW_FORM_implicit_const.
};

/// Skips a run of fixed-size attributes, then deals with one attribute.
struct Step {
  enum class Kind : std::uint8_t { Number, Block, Other, String, LineString, Locations, Ranges };
  std::uint32_t skipped;
  Form form;
  Kind kind;
};

struct Abbreviation {
  std::uint64_t code = 0;
  Tag tag = DW_TAG_null;
  bool has_children = false;
  bool has_address = false;     ///< A function with code, or a variable with an expression.
  bool has_value = false;       ///< A variable with a constant value.
  bool ends_in_sibling = false; ///< Its last four bytes tell where its children end.
  std::uint32_t tail = 0;       ///< Fixed-size bytes after the last step.
  std::uint32_t first_attribute = 0, attribute_count = 0;
  std::uint32_t first_step = 0, step_count = 0;
};

/// Reused from unit to unit, which keeps its memory and skips tables that units share.
class Abbreviations {
public:
  /// With `stop_at_offsets`, offsets into other sections are steps too.
  void load(Reader table, FormParams params, bool stop_at_offsets);

  [[nodiscard]] const Abbreviation &find(std::uint64_t code) const {
    if (code - 1 < list_.size() && list_[code - 1].code == code) [[likely]] {
      return list_[code - 1];
    }
    return search(code);
  }
  [[nodiscard]] std::span<const AttributeSpec> attributes(const Abbreviation &entry) const {
    return std::span(attributes_).subspan(entry.first_attribute, entry.attribute_count);
  }
  [[nodiscard]] bool uses(Attribute name) const {
    return std::ranges::find(attributes_, name, &AttributeSpec::name) != attributes_.end();
  }
  [[nodiscard]] std::span<const Step> steps(const Abbreviation &entry) const {
    return {steps_.data() + entry.first_step, entry.step_count};
  }

private:
  [[nodiscard]] const Abbreviation &search(std::uint64_t code) const;
  void add_attribute(Abbreviation &entry, AttributeSpec spec);

  struct Source {
    const std::uint8_t *table = nullptr;
    std::uint16_t version = 0;
    std::uint8_t address_size = 0;
    DwarfFormat format = DWARF32;
    bool stop_at_offsets = false;
    bool operator==(const Source &) const = default;
  };
  Source source_;
  FormParams params_{};
  bool stop_at_offsets_ = false;
  std::vector<Abbreviation> list_;
  std::vector<AttributeSpec> attributes_;
  std::vector<Step> steps_;
};

} // namespace tare::dwarf
