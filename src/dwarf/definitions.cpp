// This is the hot loop of every view that needs DWARF. It is written out because passing over
// entries by precompiled steps is nearly three times as fast as LLVM's streaming reader.
#include "dwarf/definitions.h"

#include "base/names.h"
#include "base/sorted.h"

#include <llvm/Support/xxhash.h>

#include <numeric>

namespace tare::dwarf {
namespace {

[[gnu::always_inline]] inline void pass_over(Reader &reader, const UnitReader &unit,
                                             const Abbreviation &abbreviation, Claims *claims) {
  const FormParams params = unit.header().params;
  for (const Step &step : unit.abbreviations().steps(abbreviation)) {
    reader.skip(step.skipped);
    if (step.kind > Step::Kind::Other) {
      const bool wide =
          step.form == DW_FORM_data8 || (params.Format == DWARF64 && step.form != DW_FORM_data4);
      const std::uint64_t offset = wide ? reader.u64() : reader.u32();
      if (claims != nullptr) {
        claims->note(step.kind, offset);
      }
    } else if (step.kind == Step::Kind::Number) {
      reader.uleb();
    } else if (step.kind == Step::Kind::Block) {
      reader.skip(reader.uleb());
    } else {
      // A copy keeps the caller's reader in registers.
      Reader copy = reader;
      read_value(copy, step.form, params);
      reader = copy;
    }
  }
  reader.skip(abbreviation.tail);
}

/// Returns false if the entry does not tell where its children end.
[[gnu::always_inline]] inline bool jump_over_children(Reader &reader,
                                                      const Abbreviation &abbreviation) {
  if (!abbreviation.ends_in_sibling) {
    return false;
  }
  const std::uint64_t children = reader.offset();
  reader.seek(children - 4);
  const std::uint64_t sibling = reader.u32();
  reader.seek(std::max(sibling, children));
  return sibling > children;
}

/// Only a class that is local to a function holds the definitions of its members.
bool may_hold_definitions(Tag tag, bool in_function) {
  switch (tag) {
  case DW_TAG_namespace:
  case DW_TAG_subprogram:
  case DW_TAG_lexical_block:
  case DW_TAG_module:
  case DW_TAG_common_block:
  case DW_TAG_try_block:
  case DW_TAG_catch_block:
    return true;
  case DW_TAG_structure_type:
  case DW_TAG_class_type:
  case DW_TAG_union_type:
    return in_function;
  default:
    return false;
  }
}

} // namespace

void DefinitionReader::collect(const Image &image, UnitId id, bool artificial, Claims *claims,
                               std::vector<Definition> &definitions) const {
  const bool wants_functions = files_ != nullptr || artificial;
  Definition blank;
  blank.declaration.unit = id;
  blank.wants_unit = artificial;
  std::int64_t depth = 0;
  std::int64_t function_depth = -1;
  for (Reader reader = unit_.entries_from(unit_.header().first_entry); !reader.done();) {
    const std::uint64_t code = reader.uleb();
    if (code == 0) {
      function_depth = --depth <= function_depth ? -1 : function_depth;
      continue;
    }
    const Abbreviation &abbreviation = unit_.abbreviations().find(code);
    if (abbreviation.has_address && (wants_functions || abbreviation.tag == DW_TAG_variable)) {
      Reader attributes = reader;
      add(unit_.read_entry(attributes, abbreviation), image, blank, definitions);
    }
    pass_over(reader, unit_, abbreviation, claims);
    if (!abbreviation.has_children) {
      continue;
    }
    if (claims == nullptr && !may_hold_definitions(abbreviation.tag, function_depth >= 0) &&
        jump_over_children(reader, abbreviation)) {
      continue;
    }
    if (function_depth < 0 && abbreviation.tag == DW_TAG_subprogram) {
      function_depth = depth;
    }
    ++depth;
  }
}

ConstantNames local_constant_names(const Image &image) {
  ConstantNames names;
  Demangler demangler;
  for (const Symbol &symbol : image.symbols) {
    if (symbol.type == SymbolType::Object && symbol.binding == Binding::Local &&
        (symbol.name.starts_with("_ZN") || symbol.name.starts_with("_ZSt")) &&
        !image.section_of(symbol.place).writable) {
      names.intern(without_scope(demangler.brief(symbol.name)));
    }
  }
  return names;
}

std::vector<std::uint64_t> DefinitionReader::imports() const {
  std::vector<std::uint64_t> imports;
  // dwz puts them right after the root entry.
  Reader reader = unit_.entries_from(unit_.header().first_entry);
  for (bool is_root = true; !reader.done(); is_root = false) {
    const std::uint64_t code = reader.uleb();
    if (code == 0 || !(is_root || unit_.abbreviations().find(code).tag == DW_TAG_imported_unit)) {
      break;
    }
    if (const Entry entry = unit_.read_entry(reader, unit_.abbreviations().find(code));
        entry.origin.form == DW_FORM_ref_addr) {
      imports.push_back(entry.origin.number);
    }
  }
  return imports;
}

void DefinitionReader::collect_constants(const ConstantNames &names, UnitId id,
                                         std::vector<NamedConstant> &constants) const {
  // The offset of each open entry that is a namespace, and 0 for any other.
  std::vector<std::uint64_t> open;
  for (Reader reader = unit_.entries_from(unit_.header().first_entry); !reader.done();) {
    const std::uint64_t offset = reader.offset();
    const std::uint64_t code = reader.uleb();
    if (code == 0) {
      open.resize(open.size() - (open.empty() ? 0 : 1));
      continue;
    }
    const Abbreviation &abbreviation = unit_.abbreviations().find(code);
    const bool in_namespace = open.size() == 1 || (!open.empty() && open.back() != 0);
    if (const Entry entry = abbreviation.has_value && in_namespace ? entry_at(offset) : Entry();
        entry.name && names.find(unit_.string(entry.name))) {
      NamedConstant constant;
      for (const std::uint64_t scope : std::span(open).subspan(1)) {
        const std::string_view name = scope != 0 ? unit_.string(entry_at(scope).name) : "";
        constant.name.append(name.empty() ? anonymous_namespace : name).append("::");
      }
      constant.name += unit_.string(entry.name);
      constant.unit = id;
      constant.source = {files_->file(entry.file.number),
                         static_cast<std::uint32_t>(entry.line.number)};
      constants.push_back(std::move(constant));
    }
    pass_over(reader, unit_, abbreviation, nullptr);
    const bool is_namespace = abbreviation.tag == DW_TAG_namespace;
    if (abbreviation.has_children && (is_namespace || !jump_over_children(reader, abbreviation))) {
      open.push_back(is_namespace ? offset : 0);
    }
  }
}

std::uint64_t DefinitionReader::digest_declarations(std::string_view path) const {
  const FileId own = files_->id_of(path);
  std::vector<std::uint64_t> declared;
  for (Reader reader = unit_.entries_from(unit_.header().first_entry); !reader.done();) {
    const std::uint64_t code = reader.uleb();
    if (code == 0) {
      continue;
    }
    const Abbreviation &abbreviation = unit_.abbreviations().find(code);
    if (abbreviation.tag != DW_TAG_variable && abbreviation.tag != DW_TAG_subprogram) {
      pass_over(reader, unit_, abbreviation, nullptr);
    } else if (const Entry entry = unit_.read_entry(reader, abbreviation);
               entry.name && entry.file && files_->file(entry.file.number) == own) {
      declared.push_back(llvm::xxh3_64bits(llvm::StringRef(unit_.string(entry.name))) *
                         (entry.line.number + 1));
    }
  }
  // Inlining repeats declarations.
  sort_unique(declared);
  return std::accumulate(declared.begin(), declared.end(), std::uint64_t{0});
}

Place DefinitionReader::variable_place(Bytes expression, const Image &image) const {
  if (expression.empty()) {
    return {};
  }
  Reader reader(expression, image.big_endian);
  std::uint64_t address = 0;
  bool is_offset = false;
  switch (const std::uint8_t operation = reader.u8()) {
  case DW_OP_addr:
    address = reader.number(unit_.header().params.AddrSize);
    break;
  case DW_OP_addrx:
  case DW_OP_GNU_addr_index:
    address = unit_.indexed_address(reader.uleb());
    break;
  case DW_OP_constx:
  case DW_OP_GNU_const_index:
    address = unit_.indexed_address(reader.uleb());
    is_offset = true;
    break;
  case DW_OP_const4u:
  case DW_OP_const8u:
    address = reader.number(operation == DW_OP_const4u ? 4 : 8);
    is_offset = true;
    break;
  default:
    return {};
  }
  const std::uint8_t next = reader.done() ? std::uint8_t{DW_OP_nop} : reader.u8();
  if (next == DW_OP_GNU_push_tls_address || next == DW_OP_form_tls_address) {
    // For split DWARF, GCC gives the variable's address in place of its offset.
    const Place place = image.thread_local_place(address);
    return place || !unit_.is_split() ? place
                                      : image.thread_local_place(address - image.thread_local_base);
  }
  if (is_offset || address == 0 || (next != DW_OP_nop && next != DW_OP_plus_uconst)) {
    return {};
  }
  address += next == DW_OP_plus_uconst ? reader.uleb() : 0;
  return reader.done() ? image.place_at(address) : Place();
}

void DefinitionReader::add(const Entry &entry, const Image &image, Definition definition,
                           std::vector<Definition> &definitions) const {
  bool followed = false;
  const auto add_at = [&](Place place) {
    if (!place && !(keep_dropped_ && entry.tag == DW_TAG_subprogram)) {
      return;
    }
    if (!std::exchange(followed, true)) {
      follow_origins(entry, definition);
    }
    definition.declaration.place = place;
    definitions.push_back(definition);
  };
  if (entry.tag == DW_TAG_variable) {
    add_at(variable_place(entry.location.bytes, image));
    return;
  }
  for (const AddressRange &range : unit_.code_ranges(entry)) {
    // The linker leaves 0 or a small offset for what it dropped, which in firmware is an address
    // too.
    const Place place = image.place_at(range.begin);
    if (const bool is_code = image.section_of(place).content == Content::Code;
        !is_code || (range.begin != 0 && range.end > range.begin)) {
      add_at(is_code ? place : Place());
    }
  }
}

Entry DefinitionReader::entry_at(std::uint64_t offset) const {
  Reader reader = unit_.entries_from(offset);
  return unit_.read_entry(reader, unit_.abbreviations().find(reader.uleb()));
}

/// A definition repeats only what differs from the declaration or abstract instance that it names.
void DefinitionReader::follow_origins(Entry entry, Definition &definition) const {
  SourceLine &source = definition.declaration.source;

  constexpr int longest_chain = 8;
  for (int step = 0; step < longest_chain; ++step) {
    if (files_ != nullptr && entry.file && !source.file) {
      source.file = files_->file(entry.file.number);
    }
    if (source.line == 0) {
      source.line = static_cast<std::uint32_t>(entry.line.number);
    }
    const bool wants_source = files_ != nullptr && (!source.file || source.line == 0);
    const Form form = entry.origin.form;
    if (!entry.origin || form == DW_FORM_ref_sig8 || !(wants_source || definition.wants_unit)) {
      return;
    }
    const bool supplementary =
        form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
    if (supplementary || form == DW_FORM_ref_addr) {
      // Offsets in a split file mean nothing among the program's own units.
      definition.waiting = !unit_.is_split();
      definition.in_supplementary |= supplementary;
      definition.origin = entry.origin.number;
      return;
    }
    entry = entry_at(entry.origin.number);
  }
}

void DefinitionReader::resume(Definition &definition) const {
  definition.waiting = false;
  follow_origins(entry_at(definition.origin - unit_.header().offset), definition);
}

} // namespace tare::dwarf
