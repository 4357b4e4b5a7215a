#include "waste/dead_code.h"

#include "base/names.h"
#include "base/units.h"

#include <fmt/core.h>

namespace tare {
namespace {

constexpr std::string_view relink = "link with `-Wl,--gc-sections`";
constexpr std::string_view recompile = "Compile with `-ffunction-sections -fdata-sections`";

/// Claims dead nodes, and keeps a tally of what they are.
class Tally {
public:
  Tally(const Program &program, std::string name) : program_(program) {
    finding_.kind = WasteKind::DeadCode;
    finding_.name = std::move(name);
  }

  void add(NodeId node) {
    const Block &block = program_.block(node);
    finding_.claim_node(program_, node);
    (program_.section(node).content == Content::Code ? code_ : data_) += block.size;
    if (block.kind == BlockKind::Function || block.kind == BlockKind::Object) {
      finding_.nodes.push_back(node);
      functions_ += block.kind == BlockKind::Function ? 1 : 0;
    }
  }

  Finding finish(std::string_view figure, std::string remedy) {
    finding_.count = finding_.nodes.size();
    finding_.detail = fmt::format("{} and {}, {}", count_of(functions_, "function"),
                                  count_of(finding_.count - functions_, "variable"), figure);
    finding_.remedy = std::move(remedy);
    finding_.figures = {{"code_bytes", code_}, {"data_bytes", data_}};
    name_largest(finding_, program_);
    return std::move(finding_);
  }

private:
  const Program &program_;
  Finding finding_;
  std::uint64_t code_ = 0, data_ = 0, functions_ = 0;
};

Findings in_linked_file(const Graph &graph) {
  const Program &program = graph.program();
  Tally dead(program, "[unreachable code and data]");
  for (const NodeId node : program.nodes()) {
    // An import with no user that tare can see may be there for a reason that it cannot.
    if (!graph.live().contains(node) &&
        (program.block(node).kind != BlockKind::Import || !program.users(node).empty())) {
      dead.add(node);
    }
  }
  Findings result;
  result.findings.push_back(
      dead.finish("which is what recompiling and relinking together would remove",
                  fmt::format("{}, and {}. A linked file does not show how much of this relinking "
                              "alone would remove; give tare the "
                              "link's objects and archives for that figure. Nor does it show which "
                              "functions a `retain` attribute or a linker script keeps on purpose.",
                              recompile, relink)));
  // The C library's start-up file leaves these few bytes in every program.
  if (std::ranges::all_of(result.findings.front().nodes, [&](NodeId node) {
        const std::string_view name = program.name(node);
        return name == "_IO_stdin_used" || name == "_fp_hw" || name == "_dl_relocate_static_pie";
      })) {
    return {};
  }
  return result;
}

void list_removed_sections(const Program &program, const KeptSections &kept, Finding &finding) {
  std::uint64_t bytes = 0;
  for (const PartId part : kept.ids()) {
    const Image &image = program.parts()[part].profile.image;
    for (const SectionId id : image.sections.ids()) {
      const Section &section = image.sections[id];
      if (section.allocated && !kept[part][id] && !program.parts()[part].resolution.discarded[id]) {
        finding.sections.emplace_back(&image, id);
        bytes += section.size;
      }
    }
  }
  finding.figures.push_back({"section_count", finding.sections.size()});
  finding.figures.push_back({"section_bytes", bytes});
}

Findings in_objects(const Graph &graph, const KeptSections &kept) {
  const Program &program = graph.program();
  const auto merged_bytes = [&](NodeId node) {
    const Block &block = program.block(node);
    return program.section(node).mergeable
               ? as_text(program.profile(node).image.bytes_at(block.start, block.size))
               : "";
  };
  // The linker keeps one of each string, so a dead one saves nothing while an equal one lives.
  std::unordered_set<std::string_view> merged;
  for (const NodeId node : program.nodes()) {
    if (const std::string_view bytes = merged_bytes(node);
        !bytes.empty() && graph.live().contains(node)) {
      merged.insert(bytes);
    }
  }
  Tally by_relinking(program, "[removed by relinking with --gc-sections]");
  Tally by_recompiling(program, "[removed by also recompiling with -ffunction-sections]");
  for (const NodeId node : program.nodes()) {
    const Block &block = program.block(node);
    if (!block.start || !program.present(node)) {
      continue;
    }
    const bool swept = !kept[program.part_of(node)][block.start.section()];
    const std::string_view bytes = merged_bytes(node);
    if ((swept || !graph.live().contains(node)) && (bytes.empty() || merged.insert(bytes).second)) {
      (swept ? by_relinking : by_recompiling).add(node);
    }
  }
  Findings result;
  Finding &first = result.findings.emplace_back(
      by_relinking.finish("in sections that nothing refers to", fmt::format("Just {}.", relink)));
  first.exact = true;
  list_removed_sections(program, kept, first);
  result.findings.push_back(by_recompiling.finish("in sections that live code shares",
                                                  fmt::format("{}, and {}.", recompile, relink)));
  return result;
}

} // namespace

void name_largest(Finding &finding, const Program &program) {
  std::ranges::stable_sort(finding.nodes, std::greater(),
                           [&](NodeId node) { return program.block(node).size; });
  Demangler demangler;
  constexpr std::size_t named = 3;
  for (std::size_t rank = 0;
       rank < std::min(named, finding.nodes.size()) && !program.name(finding.nodes[rank]).empty();
       ++rank) {
    finding.detail += fmt::format("{} `{}`", rank == 0 ? "; the largest:" : ",",
                                  demangler.concise(program.name(finding.nodes[rank])));
  }
}

Findings find_dead_code(const Graph &graph, const KeptSections &kept) {
  return graph.program().linked() ? in_linked_file(graph) : in_objects(graph, kept);
}

} // namespace tare
