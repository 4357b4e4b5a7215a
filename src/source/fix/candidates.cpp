#include "source/fix/candidates.h"

#include "elf/debug_file.h"
#include "elf/input.h"
#include "waste/waste.h"

namespace tare::fix {
namespace {

using SymbolCosts = std::map<std::string, Cost>; ///< By plain symbol.

SymbolCosts costs_in(const std::string &path, Workers workers) {
  const std::vector files{elf::open_input(path)};
  const Inputs inputs{files, DebugFiles({}, files)};
  const Programs programs = load_programs(inputs, {.export_dynamic = true}, workers);
  SymbolCosts costs;
  std::map<std::string, std::uint64_t> largest;
  Demangler demangler;
  for (const Program &program : programs.programs) {
    for (const NodeId node : program.nodes()) {
      if (const Symbol *symbol = program.symbol(node);
          symbol != nullptr && is_static(*symbol) && program.principal(node) == node) {
        const std::string name = plain_symbol(symbol->name, demangler);
        const std::uint64_t bytes = program.cost(node).total().memory;
        Cost &cost = costs[name];
        ++cost.copies;
        cost.bytes += std::min(bytes, largest[name]);
        largest[name] = std::max(bytes, largest[name]);
      }
    }
  }
  for (const Finding &finding : find_waste(programs, {WasteKind::StaticInit}, workers).findings) {
    Cost &cost = costs[plain_symbol(finding.name, demangler)];
    cost.bytes = finding.count > 1 ? std::max(cost.bytes, finding.saved.memory) : cost.bytes;
  }
  return costs;
}

/// Start-up code can outlive the object that it makes, and then shows under no name.
std::vector<Key> costly_objects(const Facts &facts, const SymbolCosts &measured) {
  std::vector<Key> costly;
  for (const auto &[key, object] : facts.objects) {
    if (const auto cost = measured.find(object.symbol);
        object.shape == Shape::Constructed || (cost != measured.end() && cost->second.bytes > 0)) {
      costly.push_back(key);
    }
  }
  return costly;
}

/// The units that include the header of one of the objects, or of one that they refer to.
UnitIds units_that_see(const Project &project, const std::vector<Key> &objects) {
  UnitIds units;
  std::set<const FileText *> headers;
  for (const auto &[key, origin] : references_in(project.facts()).from(objects)) {
    if (const Object &object = project.facts().objects.at(key);
        headers.insert(object.place.file).second) {
      units.insert(project.readers_of(object).begin(), project.readers_of(object).end());
    }
  }
  return units;
}

std::map<Key, Cost> costs_of(Project &project, const std::vector<Key> &objects,
                             const SymbolCosts &measured) {
  std::map<Key, Cost> costs;
  for (const Key key : objects) {
    const Object &object = project.facts().objects.at(key);
    const auto found = measured.find(object.symbol);
    const Cost cost = found == measured.end() ? Cost() : found->second;
    if (const std::uint64_t copies = project.copies_of(object); copies > 1) {
      costs[key] = {object.shape == Shape::Constructed ? copies : std::min(cost.copies, copies),
                    cost.bytes};
    }
  }
  return costs;
}

} // namespace

Candidates find_candidates(Project &project, const std::string &unchanged,
                           const Globs &private_headers) {
  project.read_names();
  const SymbolCosts measured = costs_in(unchanged, project.replay().workers());
  for (UnitIds wanted = project.scouts(); true;) {
    project.parse(wanted);
    const std::vector<Key> costly = costly_objects(project.facts(), measured);
    wanted = units_that_see(project, costly);
    if (!project.has_parsed(wanted)) {
      continue;
    }
    Candidates found{Proof(project, &private_headers), costs_of(project, costly, measured)};
    const bool needs_all = std::ranges::any_of(found.costs, [&](const auto &entry) {
      const Object &object = project.facts().objects.at(entry.first);
      return object.fault.empty() && found.proof.depends_on_other_units(object);
    });
    wanted = project.linked_with(wanted);
    std::erase_if(wanted,
                  [&](Index unit) { return !needs_all && !project.units()[unit].names.is_opaque; });
    if (project.has_parsed(wanted)) {
      return found;
    }
  }
}

} // namespace tare::fix
