#include "graph/recorded.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"
#include "build/archives.h"
#include "build/arguments.h"
#include "elf/symbols.h"
#include "graph/roots.h"

#include <fmt/core.h>

namespace tare {
namespace {

std::string find_obstacle(const RecordedTarget &target) {
  const Step &link = *target.step;
  for (const Step *unit : target.recording->units_of(link)) {
    if (uses_lto(*unit)) {
      return "with LTO they hold no final code";
    }
    if (unit->output.empty()) {
      return "it was compiled and linked in one call, which leaves none";
    }
  }
  for (const StepInput &input : link.inputs) {
    const Step *maker = target.recording->maker_of(input);
    const bool is_archive = maker != nullptr && maker->kind == StepKind::Archive;
    const std::string path = maker != nullptr && maker->kind != StepKind::Compile
                                 ? locate_original(input.path)
                                 : input.path;
    if (!is_file(path) ||
        (is_archive ? archive_step(path).digest : digest_of_product(path)) != input.digest) {
      return fmt::format("{} has changed since the link", short_path(input.path));
    }
  }
  return "";
}

/// The objects' symbols that are needed by what the link added: start-up code, the system's
/// archives and the linker script.
Words needed_from_outside(const Program &linked, const std::vector<elf::Input> &inputs) {
  std::unordered_set<std::string_view> own;
  for (const elf::Input &input : inputs) {
    for (const elf::Member &member : input.members) {
      elf::ElfFile file = elf::open_elf(member.file);
      elf::read_symbols(file, nullptr);
      for (const Symbol &symbol : file.image.symbols) {
        own.insert(symbol.undefined ? "" : symbol.name);
      }
    }
  }
  std::vector<NodeId> needed = linked.nodes_where([&](NodeId node) {
    return own.contains(linked.name(node)) &&
           std::ranges::any_of(linked.principal_users(node), [&](NodeId user) {
             return !linked.name(user).empty() && !own.contains(linked.name(user));
           });
  });
  for (const Root &root : find_roots(linked)) {
    if (root.kind <= RootKind::VectorTable) {
      needed.push_back(root.node);
    }
  }
  Words names;
  for (const NodeId node : needed) {
    if (!is_any(linked.name(node), {"", "main"})) {
      names.emplace_back(linked.name(node));
    }
  }
  return names;
}

} // namespace

std::optional<Programs> load_recorded_objects(const RecordedTarget &target, const Program &linked,
                                              const LinkOptions &options, Workers workers,
                                              std::string &obstacle) {
  obstacle = find_obstacle(target);
  if (!obstacle.empty()) {
    return std::nullopt;
  }
  const Step &link = *target.step;

  LinkOptions recorded = options;
  recorded.target = &linked.first_image();
  recorded.collects_sections = collects_sections(link);
  std::vector<elf::Input> inputs;
  for (const StepInput &input : link.inputs) {
    const Words before(link.flags.begin(),
                       link.flags.begin() + static_cast<std::ptrdiff_t>(input.position));
    if (last_with_prefix(before, {"-Wl,--whole-archive", "--whole-archive",
                                  "-Wl,--no-whole-archive", "--no-whole-archive"})
            .find("--whole") != std::string::npos) {
      recorded.whole_archives.push_back(input.path);
    }
    if (elf::Input opened =
            elf::open_input(input.path, input.path.ends_with(".o") ? map_file(input.path)
                                                                   : map_original(input.path));
        opened.archive || !elf::open_elf(opened.members.front().file).image.linked()) {
      inputs.push_back(std::move(opened));
    }
  }
  append(recorded.keep,
         linker_values(link, {"u", "undefined", "require-defined", "e", "entry", "init", "fini"}) +
             needed_from_outside(linked, inputs));
  for (const std::string &name : linker_values(link, {"wrap"})) {
    append(recorded.keep, Words{name, "__wrap_" + name});
  }
  const DebugFiles none({}, inputs);
  Programs programs = load_programs({std::move(inputs), none}, recorded, workers);
  if (programs.programs.size() != 1) {
    obstacle = "they make no single program";
    return std::nullopt;
  }
  programs.assumptions = {
      fmt::format("What is dead is known from the {} of the recorded link, and is in loaded bytes.",
                  count_of(programs.programs.front().parts().size(), "object"))};
  return programs;
}

} // namespace tare
