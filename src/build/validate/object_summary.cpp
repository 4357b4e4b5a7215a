#include "build/validate/object_summary.h"

#include "base/error.h"
#include "base/names.h"
#include "elf/input.h"
#include "elf/symbols.h"
#include "toolchain/section_names.h"

#include <fmt/core.h>

namespace tare {
namespace {

void add_symbol(const Image &image, const Symbol &symbol, ObjectSummary &summary) {
  if (symbol.undefined && !symbol.common) {
    (symbol.binding == Binding::Weak ? summary.weak_references : summary.references)
        .emplace(symbol.name);
  } else if (symbol.binding == Binding::Local) {
    summary.local_definitions.emplace(stable_name(symbol.name));
  } else if (symbol.binding == Binding::Global && !symbol.common &&
             !(symbol.place && image.section_of(symbol.place).group)) {
    summary.strong_definitions.emplace(symbol.name);
  } else {
    summary.weak_definitions.emplace(symbol.name);
  }
}

} // namespace

bool is_named_section(const std::string &name, const ScriptPatterns &script) {
  return !is_constructor_section(name) &&
         (!is_standard_section(name) || script.selects_section(name));
}

ObjectSummary summarize_object(const std::string &path, const SharedBytes &object,
                               const ScriptPatterns &script) try {
  if (!elf::is_elf(object.bytes)) {
    return {.is_lto_object = true};
  }
  elf::ElfFile file = elf::open_elf(object);
  elf::read_symbols(file, nullptr);
  const Image &image = file.image;
  ObjectSummary summary;
  std::set<SectionId> named_data_sections;
  for (const SectionId id : image.sections.ids()) {
    const Section &section = image.sections[id];
    if (!section.allocated || section.synthetic) {
      continue;
    }
    summary.has_constructors =
        summary.has_constructors || (section.size != 0 && is_constructor_section(section.name));
    if (section.role != Role::Note && is_named_section(std::string(section.name), script)) {
      if (section.content == Content::Code && section.size != 0) {
        summary.named_code_section = section.name;
      } else if (section.content != Content::Code) {
        summary.named_data_section = section.name;
        named_data_sections.insert(id);
      }
    }
  }
  NameSet named_objects;
  for (const Symbol &symbol : image.symbols) {
    if (symbol.name == "__gnu_lto_slim") {
      return {.is_lto_object = true};
    }
    if (symbol.name.empty() || symbol.type > SymbolType::Object) {
      continue;
    }
    add_symbol(image, symbol, summary);
    if (!symbol.place) {
      continue;
    }
    const Section &section = image.section_of(symbol.place);
    if (symbol.type == SymbolType::Function &&
        starts_with_any(section.name, {".data", ".rodata"})) {
      summary.named_code_section = section.name;
    }
    if (symbol.binding != Binding::Local && !section.writable &&
        named_data_sections.contains(symbol.place.section())) {
      summary.named_constants.emplace(symbol.name);
    }
    if (symbol.size != 0 && named_data_sections.contains(symbol.place.section()) &&
        !named_objects.emplace(stable_name(symbol.name)).second) {
      summary.ambiguous_data_section = image.section_of(symbol.place).name;
    }
  }
  return summary;
} catch (const Malformed &error) {
  throw Error(fmt::format("{}: {}", path, error.what()));
}

} // namespace tare
