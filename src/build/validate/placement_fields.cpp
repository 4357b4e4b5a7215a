#include "build/validate/placement_fields.h"

#include "base/names.h"
#include "base/sorted.h"
#include "build/validate/object_summary.h"
#include "toolchain/section_names.h"

#include <fmt/core.h>

namespace tare {
namespace {

class PlacementReader {
public:
  PlacementReader(const LinkedFile &file, const std::vector<MappedSection> &map,
                  const ScriptPatterns &script, const InputNamer &get_input_name,
                  LinkManifest &manifest)
      : file_(file), image_(file.image), map_(map), script_(script),
        get_input_name_(get_input_name), manifest_(manifest) {
    for (const Symbol &symbol : image_.symbols) {
      if (symbol.place && !symbol.dynamic && !symbol.name.empty() &&
          symbol.type <= SymbolType::Object) {
        symbols_.push_back(&symbol);
      }
    }
    sort_by(symbols_, [](const Symbol *symbol) { return std::pair(symbol->place, symbol->name); });
    for (const SectionId id : image_.sections.ids()) {
      if (image_.sections[id].allocated) {
        output_sections_.emplace(image_.sections[id].name, id);
      }
    }
  }

  void add_fields() {
    add_constructors();
    add_named_sections();
    add_entry_point();
    if (file_.is_firmware || script_.has_sections_command) {
      add_function_placement();
    }
  }

private:
  /// Null if the input section is not in an allocated output section.
  [[nodiscard]] Place find_start(const MappedSection &section) const {
    const auto [first, last] = output_sections_.equal_range(section.output_section);
    for (auto entry = first; entry != last; ++entry) {
      const Section &output = image_.sections[entry->second];
      if (section.address - output.address < output.size) {
        return {entry->second, section.address - output.address};
      }
    }
    return {};
  }

  [[nodiscard]] std::span<const Symbol *const> find_symbols(Place start, std::uint64_t size) const {
    const auto first = std::ranges::lower_bound(symbols_, start, {}, &Symbol::place);
    return {first, std::ranges::lower_bound(first, symbols_.end(), start.plus_at_most(size), {},
                                            &Symbol::place)};
  }

  [[nodiscard]] std::string get_function_name(std::uint64_t address) const {
    const std::uint64_t thumb_bit = image_.cpu == Cpu::Arm ? 1 : 0;
    const auto symbols = find_symbols(image_.place_at(address & ~thumb_bit), 1);
    const auto function = std::ranges::find(symbols, SymbolType::Function, &Symbol::type);
    if (symbols.empty()) {
      return "(unnamed)";
    }
    return std::string(
        stable_name((function == symbols.end() ? symbols.front() : *function)->name));
  }

  /// Static symbols of one name can be told apart only by their input.
  using Elements = std::vector<std::pair<std::string, const MappedSection *>>;
  [[nodiscard]] Words disambiguate(const Elements &elements) const {
    std::map<std::string, unsigned> counts;
    for (const auto &[text, section] : elements) {
      ++counts[get_element_symbol(text)];
    }
    Words value;
    for (const auto &[text, section] : elements) {
      const std::string symbol = get_element_symbol(text);
      const std::string input =
          symbol.starts_with('(') || counts[symbol] > 1 ? get_input_name_(section->input) : "";
      // One object holds each of its sections in one piece, so merging can reorder different ones.
      const std::string label =
          counts[symbol] > 1 ? fmt::format("{} in {}", text, section->name) : text;
      value.push_back(input.empty() ? label : fmt::format("{} from {}", label, input));
    }
    return value;
  }

  [[nodiscard]] std::string read_function_pointer(Place site) const {
    for (const RelocationTable &table : image_.relocation_tables) {
      const Relocation *relocation =
          table.target ? nullptr : find_sorted(table.relocations, site, &Relocation::site);
      if (relocation == nullptr) {
        continue;
      }
      const Target target = image_.target_of(*relocation);
      if (target.place) {
        return get_function_name(image_.address_of(target.place));
      }
      if (target.symbol) {
        return std::string(image_.symbols[target.symbol].name);
      }
    }
    return get_function_name(image_.reader_at(site).number(image_.word_size));
  }

  void add_constructors() {
    std::map<std::string, Elements> lists;
    for (const MappedSection &section : map_) {
      const Place start = is_constructor_section(section.name) ? find_start(section) : Place();
      const std::uint64_t size = start ? image_.bytes_at(start, section.size).size() : 0;
      Elements &list = lists[starts_with_any(section.name, {".fini", ".dtors"}) ? "destructors"
                                                                                : "constructors"];
      for (std::uint64_t offset = 0; offset + image_.word_size <= size;
           offset += image_.word_size) {
        list.emplace_back(read_function_pointer(start + offset), &section);
      }
    }
    for (const char *key : {"constructors", "destructors"}) {
      manifest_.add_entry(ManifestField::Constructors, key, disambiguate(lists[key]));
    }
  }

  /// One element for each sized symbol, and one for each run of data that has none.
  void describe_contents(const MappedSection &section, Place start, std::uint64_t padding,
                         Elements &elements) const {
    const std::size_t initial_count = elements.size();
    const bool is_code = has_code(section, start);
    const auto add_element = [&](std::string_view name, std::uint64_t size) {
      elements.emplace_back(
          is_code        ? std::string(name)
          : padding == 0 ? fmt::format("{} ({} bytes)", name, size)
                         : fmt::format("{} ({} bytes after {} of padding)", name, size, padding),
          &section);
      padding = 0;
    };
    Place end = start;
    for (const Symbol *symbol : find_symbols(start, section.size)) {
      if (symbol->size != 0 && symbol->place >= end) {
        padding += symbol->place - end;
        add_element(stable_name(symbol->name), symbol->size);
        end = symbol->place.plus_at_most(symbol->size);
      }
    }
    if (is_code ? elements.size() == initial_count : end < start + section.size) {
      add_element("(unnamed)", start + section.size - end);
    }
  }

  /// A script can put code in a data section and the reverse, so the symbols decide if they can.
  [[nodiscard]] bool has_code(const MappedSection &section, Place start) const {
    const auto symbols = find_symbols(start, section.size);
    return std::ranges::any_of(symbols,
                               [](const Symbol *symbol) {
                                 return symbol->type == SymbolType::Function && symbol->size != 0;
                               }) ||
           is_any(section.name, {".init", ".fini"});
  }

  void add_named_sections() {
    std::map<std::string, Elements> contents;
    const MappedSection *previous = nullptr;
    for (const MappedSection &section : map_) {
      const Place start = is_named_section(section.name, script_) ? find_start(section) : Place();
      if (start && image_.section_of(start).role != Role::Note &&
          image_.section_of(start).content != Content::Relocations) {
        const bool is_adjacent = previous != nullptr && previous->name == section.name &&
                                 previous->output_section == section.output_section;
        // .init and .fini run the same in any output section.
        describe_contents(
            section, start, is_adjacent ? section.address - previous->address - previous->size : 0,
            contents[is_any(section.name, {".init", ".fini"}) ? section.name
                                                              : section.output_section]);
      }
      previous = &section;
    }
    for (const auto &[name, elements] : contents) {
      manifest_.add_entry(ManifestField::NamedSection, name, disambiguate(elements));
    }
  }

  /// The input section at the lowest load address.
  [[nodiscard]] const MappedSection *find_first_loaded_section() const {
    std::pair<std::uint64_t, const MappedSection *> first{UINT64_MAX, nullptr};
    for (const MappedSection &section : map_) {
      const Place start = find_start(section);
      if (start && image_.section_of(start).segment && !image_.section_of(start).bytes.empty()) {
        const Segment &segment = image_.segments[image_.section_of(start).segment];
        first =
            std::min(first, {section.address - segment.address + segment.load_address, &section});
      }
    }
    return first.second;
  }

  void add_entry_point() {
    if (image_.kind == ImageKind::Executable) {
      manifest_.add_entry(ManifestField::EntryPoint, "entry point",
                          {get_function_name(image_.entry)});
    }
    // Hardware reads the start of an image, and nothing need refer to it.
    const MappedSection *section = file_.is_firmware ? find_first_loaded_section() : nullptr;
    if (section == nullptr) {
      return;
    }
    const Place start = find_start(*section);
    Elements elements;
    describe_contents(*section, start, 0, elements);
    elements.resize(1);
    const bool starts_with_function =
        std::ranges::any_of(find_symbols(start, 1), [](const Symbol *symbol) {
          return symbol->type == SymbolType::Function && symbol->size != 0;
        });
    if ((image_.entry | 1) == (section->address | 1)) {
      manifest_.add_entry(ManifestField::EntryPoint, "start of the image", {"(entry point)"});
    } else if (!starts_with_function) {
      manifest_.add_entry(ManifestField::EntryPoint, "start of the image", disambiguate(elements));
    }
  }

  void add_function_placement() {
    for (const Symbol *symbol : symbols_) {
      if (symbol->type == SymbolType::Function && symbol->size != 0) {
        Words &sections = manifest_.get_value(ManifestField::FunctionPlacement,
                                              std::string(stable_name(symbol->name)));
        sections.emplace_back(image_.section_of(symbol->place).name);
        sort_unique(sections);
      }
    }
  }

  const LinkedFile &file_;
  const Image &image_;
  const std::vector<MappedSection> &map_;
  const ScriptPatterns &script_;
  const InputNamer &get_input_name_;
  LinkManifest &manifest_;
  std::vector<const Symbol *> symbols_; ///< Sorted by address and name.
  std::multimap<std::string_view, SectionId> output_sections_;
};

} // namespace

std::string get_element_symbol(std::string_view element) {
  return std::string(element.substr(0, element.find(' ')));
}

Words get_displaced_symbols(const ManifestDifference &violation) {
  const Words before = violation.before.value_or(Words());
  Words elements = violation.get_removed_elements();
  if (elements.empty()) {
    const Words after = violation.after.value_or(Words());
    elements.assign(std::ranges::mismatch(before, after).in1, before.end());
  }
  std::ranges::transform(elements, elements.begin(), get_element_symbol);
  return elements;
}

void add_placement_fields(const LinkedFile &file, const std::vector<MappedSection> &map,
                          const ScriptPatterns &script, const InputNamer &get_input_name,
                          LinkManifest &manifest) {
  PlacementReader(file, map, script, get_input_name, manifest).add_fields();
}

void add_used_symbols(const LinkedFile &file, const NameSet &used_symbols, LinkManifest &manifest) {
  for (const Symbol &symbol : file.image.symbols) {
    const std::string_view name = stable_name(symbol.name);
    // A clone is not the function that the attribute keeps.
    if (symbol.place && !symbol.dynamic && symbol.type <= SymbolType::Object &&
        used_symbols.contains(name) && !is_clone(symbol.name) && !symbol.name.ends_with(".cold")) {
      manifest.get_value(ManifestField::UsedSymbol, std::string(name))
          .emplace_back("one definition");
    }
  }
}

} // namespace tare
