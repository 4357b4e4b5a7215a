#include "compare/unit_facts.h"

#include "base/sorted.h"

#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

constexpr std::string_view command_line_section = ".GCC.command.line";

/// What a unit's functions show.
struct Shape {
  std::size_t functions = 0;
  std::size_t unaligned = 0;
  std::size_t own_ranges = 0; ///< Ranges that hold one function, which is no inline one.
  bool shares_ranges = false;
};

Table<UnitId, Shape> measure_shapes(const Profile &profile) {
  Table<UnitId, Shape> shapes(profile.debug.units.size());
  for (const UnitRange &range : profile.debug.ranges) {
    if (!range.unit) {
      continue;
    }
    Shape &shape = shapes[range.unit];
    std::size_t functions = 0;
    bool ordinary = false;
    for (const BlockId id :
         profile.structure.blocks_within(range.start, range.start.plus_at_most(range.size))) {
      const Block &block = profile.structure.blocks[id];
      const Declaration *declared =
          find_sorted(profile.debug.declarations, block.start, &Declaration::place);
      // Start-up code has a section of its own, and inline functions each have one, whatever the
      // options.
      if (block.kind != BlockKind::Function || declared == nullptr || !declared->source.file ||
          declared->source.line == 0) {
        continue;
      }
      ++functions;
      ++shape.functions;
      shape.unaligned += profile.image.address_of(block.start) % 16 != 0 ? 1 : 0;
      // mold makes every symbol local, so there only an unmangled or static name is sure.
      const Symbol *symbol = block.symbol ? &profile.image.symbols[block.symbol] : nullptr;
      ordinary =
          symbol != nullptr && (symbol->binding == Binding::Global ||
                                !symbol->name.starts_with("_Z") || symbol->name.starts_with("_ZL"));
    }
    shape.shares_ranges = shape.shares_ranges || functions > 1;
    shape.own_ranges += functions == 1 && ordinary ? 1 : 0;
  }
  return shapes;
}

/// Clang records no options by default, but its output shows some.
void infer_from_clang(Facts &facts, const Unit &unit, const Shape &shape, Shape all,
                      const Image &image) {
  const auto infer = [&](Setting setting, std::string value, std::string evidence,
                         bool by_default = false) {
    facts.try_emplace(setting,
                      Fact{std::move(value), Certainty::Inferred, std::move(evidence), by_default});
  };
  if (const std::string standards = standards_of(unit.language); !standards.empty()) {
    infer(Setting::Standard, standards, "DW_AT_language", standards.find('|') != std::string::npos);
  }
  // A few functions may be aligned by chance or by attribute, so small units are taken together.
  constexpr std::size_t enough = 8;
  all = shape.functions >= enough ? shape : all;
  const bool shows_alignment = image.cpu <= Cpu::I386 && image.linked() && all.functions >= 2;
  if (shape.functions == 0) {
    return;
  }
  if (!unit.describes_calls) {
    infer(Setting::Optimisation, "-O0", "its debug info describes no call sites");
  } else if (shows_alignment && 3 * all.unaligned > all.functions) {
    infer(Setting::Optimisation, "-Os|-Oz", "optimised, and functions are not aligned");
  } else if (shows_alignment && all.unaligned == 0 && all.functions >= 3) {
    infer(Setting::Optimisation, "-O1|-O2|-O3|-Og|-Ofast", "optimised, and functions are aligned");
  } else {
    infer(Setting::Optimisation, "-O1|-O2|-O3|-Og|-Ofast|-Os|-Oz",
          "its debug info describes call sites");
  }
  if (shape.shares_ranges) {
    infer(Setting::FunctionSections, "off",
          "one address range in its debug info holds several functions");
  } else if (shape.own_ranges >= 2) {
    infer(Setting::FunctionSections, "on",
          "each function has its own address range in the debug info");
  }
}

class UnitReader {
public:
  explicit UnitReader(Setup &setup) : setup_(setup) {}

  void add_part(const Profile &profile) {
    std::vector<Producer> commands;
    for (const std::string_view line : strings_in(profile.image, command_line_section)) {
      commands.push_back(parse_producer(line, Language::Other, command_line_section));
    }
    const Table<UnitId, Shape> shapes = measure_shapes(profile);
    Shape optimised;
    for (const UnitId id : shapes.ids()) {
      if (const Unit &unit = profile.debug.units[id];
          unit.describes_calls && unit.producer.find("clang") != std::string::npos) {
        optimised.functions += shapes[id].functions;
        optimised.unaligned += shapes[id].unaligned;
      }
    }
    for (const UnitId id : shapes.ids()) {
      const Unit &unit = profile.debug.units[id];
      const Language language = language_of(unit.language);
      if (unit.artificial || language == Language::Assembly) {
        continue;
      }
      auto parsed = parsed_.find({unit.producer, language});
      if (parsed == parsed_.end()) {
        parsed = parsed_
                     .emplace(std::pair(std::string_view(unit.producer), language),
                              parse_producer(unit.producer, language, "DW_AT_producer"))
                     .first;
      }
      Facts facts = parsed->second.facts;
      const auto command = std::ranges::find_if(commands, [&](const Producer &line) {
        return ("/" + line.source).ends_with("/" + unit.name) ||
               (commands.size() == 1 && shapes.size() == 1);
      });
      if (!parsed->second.has_options && command != commands.end() &&
          command->is_clang == parsed->second.is_clang) {
        facts.insert(command->facts.begin(), command->facts.end());
      }
      if (parsed->second.is_clang) {
        infer_from_clang(facts, unit, shapes[id], optimised, profile.image);
      }
      if (!profile.debug.present || profile.debug.path != profile.image.path) {
        facts.erase(Setting::DebugLevel);
      }
      add({unit.name, unit.path, language, {}, unit.digest}, std::move(facts));
    }
    // Without debug info, each distinct command line stands for the units that had it.
    for (Producer &command : shapes.empty() ? std::span(commands) : std::span<Producer>()) {
      const Language language = command.facts.contains(Setting::Rtti) ? Language::Cxx : Language::C;
      const std::string name = !command.source.empty()         ? command.source
                               : !profile.image.member.empty() ? profile.image.member
                                                               : "[units]";
      command.facts.erase(Setting::DebugLevel);
      add({name, name, language, {}, 0}, std::move(command.facts));
    }
  }

private:
  void add(UnitSetup unit, Facts facts) {
    const auto [entry, added] = ids_.try_emplace(std::move(facts), setup_.unit_facts.next_id());
    if (added) {
      setup_.unit_facts.add(entry->first);
    }
    unit.facts = entry->second;
    setup_.units.push_back(std::move(unit));
  }

  Setup &setup_;
  std::map<std::pair<std::string_view, Language>, Producer> parsed_;
  std::map<Facts, FactsId> ids_;
};

} // namespace

std::vector<std::string_view> strings_in(const Image &image, std::string_view section) {
  std::vector<std::string_view> strings;
  const SectionId id = image.section_named(section);
  for (const llvm::StringRef line :
       llvm::split(id ? as_text(image.sections[id].bytes) : "", '\0')) {
    if (!line.empty()) {
      strings.emplace_back(line);
    }
  }
  return strings;
}

void add_unit_facts(const Program &program, Setup &setup) {
  UnitReader reader(setup);
  for (const Part &part : program.parts()) {
    reader.add_part(part.profile);
  }
}

} // namespace tare
