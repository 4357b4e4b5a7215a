#include "waste/exports.h"

#include "base/sorted.h"
#include "base/units.h"
#include "waste/dead_code.h"

#include <fmt/core.h>

namespace tare {
namespace {

bool is_program(const Program &program) {
  return program.linked() ? program.first_image().kind == ImageKind::Executable
                          : std::ranges::any_of(root_symbols(program), [](const auto &root) {
                              return root.second == RootKind::Entry;
                            });
}

/// What would go if `exports` were hidden, while the other roots stay.
Finding hide(const Graph &graph, const std::vector<NodeId> &exports, std::string name) {
  const Program &program = graph.program();
  Finding finding;
  finding.kind = WasteKind::Exports;
  finding.name = std::move(name);
  finding.count = exports.size();
  finding.nodes = exports;
  std::vector<NodeId> roots;
  for (const Root &root : graph.roots()) {
    if (root.kind != RootKind::Export || !std::ranges::binary_search(exports, root.node)) {
      roots.push_back(root.node);
    }
  }
  const Reached still =
      why_liveness_is_unknown(program).empty() ? graph.reach(roots) : graph.live();
  std::uint64_t in_tables = 0;
  for (const NodeId node : exports) {
    in_tables += program.cost(node)[Share::DynamicSymbols].file;
    if (still.contains(node)) {
      finding.claim(node, Share::DynamicSymbols, program.cost(node)[Share::DynamicSymbols]);
    }
  }
  for (const NodeId node : program.nodes()) {
    if (graph.live().contains(node) && !still.contains(node)) {
      finding.claim_node(program, node);
    }
  }
  const std::uint64_t kept = finding.saved.file - in_tables;
  finding.figures = {{"dynamic_symbol_bytes", in_tables}, {"kept_bytes", kept}};
  finding.detail = fmt::format("{} take {} in dynamic symbols and strings",
                               count_of(exports.size(), "export"), format_size(in_tables));
  if (kept != 0) {
    finding.detail += fmt::format(", and keep {} that nothing else needs", format_size(kept));
  }
  name_largest(finding, program);
  return finding;
}

} // namespace

bool has_surplus_exports(const Program &program) {
  return program.context().users != 0 || is_program(program);
}

Findings find_export_waste(const Graph &graph) {
  const Program &program = graph.program();
  // An alias of something that is imported cannot take its code with it.
  std::vector<NodeId> imported =
      graph.roots_where([](RootKind kind) { return kind == RootKind::Imported; });
  sort_unique(imported);
  std::vector<NodeId> exports =
      graph.roots_where([](RootKind kind) { return kind == RootKind::Export; });
  sort_unique(exports);
  std::erase_if(exports, [&](NodeId node) { return std::ranges::binary_search(imported, node); });
  Findings result;
  if (exports.empty() || (program.context().is_static_library && program.context().users == 0)) {
    return result;
  }
  if (is_program(program)) {
    result.findings.push_back(hide(graph, exports, "[exports of -rdynamic]"));
    result.findings.back().remedy = "Link without `-rdynamic` (`--export-dynamic`), and with "
                                    "`-Wl,--gc-sections`. If plugins or `dlsym` need some "
                                    "symbols, list just those with `-Wl,--dynamic-list=FILE`; "
                                    "`--user PLUGIN` takes a plugin's imports into account.";
    return result;
  }
  if (program.context().users != 0) {
    result.findings.push_back(hide(graph, exports, "[exports that no user imports]"));
    result.findings.back().remedy =
        fmt::format("If there is no user but the {} given, and none calls `dlsym`, hide these with "
                    "a version script or "
                    "`-fvisibility=hidden`, and link with `-Wl,--gc-sections`.",
                    program.context().users);
    return result;
  }
  std::uint64_t in_tables = 0;
  for (const NodeId node : exports) {
    in_tables += program.cost(node)[Share::DynamicSymbols].file;
  }
  result.notes.push_back(
      fmt::format("The library's {} take {} in dynamic symbols and strings. Give its users with "
                  "`--user FILE` to see which none of them imports.",
                  count_of(exports.size(), "export"), format_size(in_tables)));
  // Users compile their own copy of an inline function, so they rarely need the library's.
  std::erase_if(exports, [&](NodeId node) {
    const Symbol *symbol = program.symbol(node);
    return symbol == nullptr || symbol->binding != Binding::Weak ||
           symbol->type != SymbolType::Function || !symbol->name.starts_with("_Z");
  });
  result.findings.push_back(
      hide(graph, exports, "[exported inline functions and template instances]"));
  result.findings.back().remedy = "Compile with `-fvisibility-inlines-hidden`, or hide them with a "
                                  "version script. Explicit instantiations that "
                                  "users declare `extern template` must stay, and so must a "
                                  "function whose address they compare.";
  return result;
}

} // namespace tare
