#include "compare/gc_signs.h"

#include "base/names.h"
#include "base/units.h"
#include "graph/roots.h"

#include <fmt/core.h>

#include <set>

namespace tare {
namespace {

Fact inferred(bool collected, std::string evidence) {
  return {collected ? "on" : "off", Certainty::Inferred, std::move(evidence)};
}

/// glibc's start-up file has a variable and a constant that nothing uses, and every linker drops
/// them.
Fact from_start_up_file(const Image &image) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(
        image.symbols, [&](const Symbol &symbol) { return without_version(symbol.name) == name; });
  };
  const bool uses_glibc = image.linkage.interpreter.find("ld-linux") != std::string_view::npos ||
                          image.section_named(".note.ABI-tag");
  if (image.kind != ImageKind::Executable || exports_everything(image) || !uses_glibc ||
      !has("__libc_start_main")) {
    return {};
  }
  if (image.has_symbol_table && has("_start")) {
    return has("__data_start") ? inferred(false, "glibc's unused `data_start` is still there")
                               : inferred(true, "glibc's unused `data_start` is gone");
  }

  if (!image.linkage.dynamic || image.linkage.interpreter.empty() || !image.has_section_headers ||
      image.cpu != Cpu::X64 || has("_IO_stdin_used")) {
    return {};
  }
  // Without symbols the constant is known by its value, which may also stand there by chance.
  constexpr std::uint32_t value = 0x20001;
  for (const Section &section : image.sections) {
    for (Reader words(section.content == Content::Constants ? section.bytes : Bytes(),
                      image.big_endian);
         words.remaining() >= 4;) {
      if (words.u32() == value) {
        return words.offset() == 4
                   ? inferred(false, "glibc's unused `_IO_stdin_used` still starts the constants")
                   : Fact();
      }
    }
  }
  return inferred(true, "glibc's unused `_IO_stdin_used` is gone");
}

/// Debug info still describes what the linker dropped. Copies of inline functions are dropped
/// anyway.
Fact from_dropped_functions(const DebugInfo &debug) {
  std::set<std::pair<FileId, std::uint32_t>> missing;
  for (const Declaration &function : debug.dropped) {
    if (function.unit && function.source.file &&
        debug.files[function.source.file] == debug.units[function.unit].path) {
      missing.emplace(function.source.file, function.source.line);
    }
  }
  for (const Declaration &kept :
       missing.empty() ? std::span<const Declaration>() : debug.declarations) {
    missing.erase({kept.source.file, kept.source.line});
  }
  return missing.empty() ? Fact()
                         : inferred(true, fmt::format("{} in the debug info {} no code",
                                                      count_of(missing.size(), "function"),
                                                      missing.size() == 1 ? "has" : "have"));
}

/// The dead nodes that the linker could drop, if nothing that it must keep refers to them: those
/// with a section of their own, and those of a unit with nothing live.
Table<NodeId, bool> find_droppable(const Program &program, const std::vector<NodeId> &dead,
                                   const Setup &setup) {
  std::map<std::string_view, const Facts *> facts_of;
  for (const UnitSetup &unit : setup.units) {
    facts_of.emplace(unit.path, &setup.unit_facts[unit.facts]);
  }
  const auto value = [&](const Unit *unit, Setting setting) {
    const auto facts = unit != nullptr ? facts_of.find(unit->path) : facts_of.end();
    return facts != facts_of.end() && facts->second->contains(setting)
               ? std::string_view(facts->second->at(setting).value)
               : "";
  };
  std::set<const Unit *> partly_live{nullptr};
  for (const NodeId node : program.nodes()) {
    if (program.block(node).stands_alone() && !std::ranges::binary_search(dead, node)) {
      partly_live.insert(program.unit(node));
    }
  }
  Table<NodeId, bool> droppable(program.size());
  for (const NodeId node : dead) {
    const Unit *unit = program.unit(node);
    // Clang does not show -fdata-sections, which nearly always comes with the other.
    const bool is_data = program.block(node).kind != BlockKind::Function;
    droppable[node] = !partly_live.contains(unit) ||
                      (is_data && program.name(node).starts_with("_ZT") &&
                       program.symbol(node)->binding == Binding::Weak) ||
                      (value(unit, Setting::FunctionSections) == "on" &&
                       (!is_data || value(unit, Setting::DataSections) != "off"));
  }
  return droppable;
}

Fact from_dead_code(const Program &program, const std::vector<NodeId> &dead, const Setup &setup) {
  Table<NodeId, bool> droppable = find_droppable(program, dead, setup);
  std::vector<NodeId> kept;
  std::ranges::copy_if(dead, std::back_inserter(kept),
                       [&](NodeId node) { return !droppable[node]; });
  Table<NodeId, bool> seen(program.size());
  while (!kept.empty()) {
    const NodeId node = kept.back();
    kept.pop_back();
    for (const Reference &reference : program.references(node)) {
      if (const NodeId target = program.target(node, reference); !seen[target]) {
        seen[target] = true;
        droppable[target] = false;
        kept.push_back(target);
      }
    }
  }
  const std::vector<NodeId> functions = program.nodes_where([&](NodeId node) {
    return droppable[node] && program.block(node).kind == BlockKind::Function &&
           !program.block(node).parent && !program.source(node).file.empty();
  });
  return functions.empty()
             ? Fact()
             : inferred(false, fmt::format("{} that it would have removed, such as `{}`",
                                           count_of(functions.size(), "unused function"),
                                           Demangler().concise(program.name(functions.front()))));
}

} // namespace

Fact infer_gc_sections(const Program &program, const std::vector<NodeId> &dead,
                       const Setup &setup) {
  if (Fact fact = from_start_up_file(program.first_image()); fact.known()) {
    return fact;
  }
  const Fact dropped = from_dropped_functions(program.parts().front().profile.debug);
  const Fact left = from_dead_code(program, dead, setup);
  // Folding identical code also drops functions, and a linker script may keep unused ones.
  return dropped.known() && left.known() ? Fact() : dropped.known() ? dropped : left;
}

} // namespace tare
