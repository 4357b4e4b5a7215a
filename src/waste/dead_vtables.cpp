// An object cannot be made without code or data that names its class's vtable. So a class is never
// instantiated if nothing that runs names it, or if only its own destructors do.
#include "waste/dead_vtables.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"
#include "graph/dominators.h"
#include "waste/copies.h"
#include "waste/exports.h"

#include <fmt/core.h>

namespace tare {
namespace {

enum class Keeper : std::uint8_t { Nothing, SharedSection, Export, Initialiser, Destructor };

struct Explanation {
  std::string_view key;
  std::string_view detail;
  std::string_view remedy;
};

constexpr auto explanations = std::to_array<Explanation>({
    {"nothing", "nothing refers to it",
     "Link with `-Wl,--gc-sections`, after compiling with `-ffunction-sections -fdata-sections`."},
    {"shared-section",
     "it survives --gc-sections because it, or its constructor, is in a shared section with live "
     "code",
     "Compile with `-ffunction-sections -fdata-sections`, and link with `-Wl,--gc-sections`."},
    {"exported", "it survives --gc-sections because it, or its constructor, is exported",
     "Export less, with a version script, `-fvisibility=hidden` or no `-rdynamic`, and link with "
     "`-Wl,--gc-sections`. If a plugin may instantiate it, give that with `--user`."},
    {"initialiser",
     "it survives --gc-sections because an initialiser names it, though nothing uses what that "
     "sets up",
     "Remove the unused global object or registration, unless it is there for its side effects."},
    {"destructor", "it survives --gc-sections because of its destructor alone",
     "Remove the code that destroys objects of this class, since none is ever made."},
});

class Finder {
public:
  Finder(const Graph &graph, const KeptSections &kept)
      : graph_(graph), program_(graph.program()), kept_(kept),
        used_(has_surplus_exports(program_) ? graph.needed() : graph.live()) {
    find_self_contained_start_up();
  }

  Findings run() {
    std::vector<std::pair<NodeId, Keeper>> vtables;
    // What is used stays reachable without the vtables, and so does whatever other dead code needs.
    std::vector<NodeId> roots = program_.nodes_where([&](NodeId node) {
      return used_.contains(node) ? used_.from[node] == node : program_.users(node).empty();
    });
    append(roots, graph_.roots_where([&](RootKind kind) {
      return kind != RootKind::Export || &used_ == &graph_.live();
    }));
    for (const NodeId node : program_.nodes()) {
      if (program_.block(node).kind == BlockKind::Object &&
          program_.name(node).starts_with("_ZTV") && program_.present(node)) {
        if (const std::optional<Keeper> keeper = keeper_of(node)) {
          vtables.emplace_back(node, *keeper);
          roots.push_back(node);
        }
      }
    }
    Findings result;
    if (!vtables.empty()) {
      const Dominators dominators(graph_, roots);
      for (const auto &[vtable, keeper] : vtables) {
        result.findings.push_back(describe(vtable, keeper, dominators.retained_by(vtable)));
      }
    }
    return result;
  }

private:
  /// Marks what only an initialiser reaches, where that touches nothing that the program also uses.
  void find_self_contained_start_up() {
    const auto is_start_up = [](RootKind kind) { return kind == RootKind::Initialiser; };
    Reached reached = graph_.reach(graph_.roots_where([&](RootKind kind) {
      return !is_start_up(kind) && (kind != RootKind::Export || &used_ == &graph_.live());
    }));
    isolated_.resize(program_.size());
    Table<NodeId, NodeId> added_by(program_.size());
    std::vector<bool> escapes;
    std::vector<std::vector<NodeId>> added;
    for (const NodeId root : graph_.roots_where(is_start_up)) {
      const NodeId self(added.size());
      for (const NodeId node : added.emplace_back(graph_.extend(reached, {&root, 1}))) {
        added_by[node] = self;
      }
      escapes.push_back(false);
      for (const NodeId node : added.back()) {
        for (const NodeId to : graph_.successors(node)) {
          if (!is_harmless(to) &&
              (added_by[to] != self ||
               program_.block(program_.principal(to)).kind == BlockKind::Import)) {
            escapes[self.value] = escapes[added_by[to] ? added_by[to].value : self.value] = true;
          }
        }
      }
    }
    for (std::size_t index = 0; index < added.size(); ++index) {
      for (const NodeId node : escapes[index] ? std::vector<NodeId>() : added[index]) {
        isolated_[node] = true;
      }
    }
  }

  /// Whether start-up code can use a node without handing an object to the rest of the program.
  [[nodiscard]] bool is_harmless(NodeId node) const {
    const NodeId whole = program_.principal(node);
    const std::string_view name = program_.name(whole);
    static constexpr auto runtime = std::to_array<std::string_view>(
        {"__cxa_", "__aeabi_", "__dso_handle", "__gxx_", "DW.ref.", "_Unwind_", "__stack_chk_",
         "_Zn", "_Zd", "_ZT", "_ZNSt8ios_base4Init"});
    const BlockKind kind = program_.block(whole).kind;
    if (kind == BlockKind::Import && (name.starts_with("mem") || name.starts_with("str") ||
                                      name.starts_with("put") || name.starts_with("printf"))) {
      return true;
    }
    const bool constant = kind != BlockKind::Import && kind != BlockKind::Function &&
                          !program_.section(whole).writable;
    return ((constant || kind == BlockKind::Function) && graph_.successors(whole).empty()) ||
           kind == BlockKind::Stub || std::ranges::any_of(runtime, [&](std::string_view prefix) {
             return name.starts_with(prefix);
           });
  }

  bool is_destructor(NodeId node) {
    return program_.block(node).kind == BlockKind::Function &&
           demangler_.is_constructor_or_destructor(program_.name(node)) &&
           demangler_.scoped(program_.name(node)).name.find("::~") != std::string::npos;
  }

  [[nodiscard]] std::vector<NodeId> live_users(NodeId node) const {
    std::vector<NodeId> users = program_.principal_users(node);
    std::erase_if(users, [&](NodeId user) { return !used_.contains(user); });
    return users;
  }

  /// A base class's destructor also names its vtable, and is then used by a derived class.
  bool only_destroyed(NodeId vtable) {
    const std::string_view type = without_suffix(program_.name(vtable)).substr(4);
    const auto is_of_another_class = [&](NodeId user) {
      const std::string_view name = program_.name(user);
      return user != vtable && !is_member_of(name, type) &&
             (name.starts_with("_ZT") || demangler_.is_constructor_or_destructor(name));
    };
    const std::vector<NodeId> users = live_users(vtable);
    return used_.from[vtable] != vtable && !users.empty() &&
           std::ranges::all_of(users, [&](NodeId user) {
             return is_member_of(program_.name(user), type) && is_destructor(user) &&
                    used_.from[user] != user &&
                    std::ranges::none_of(live_users(user), is_of_another_class);
           });
  }

  std::optional<Keeper> keeper_of(NodeId vtable) {
    if (!graph_.live().contains(vtable)) {
      const bool survives =
          !kept_.empty() && kept_[program_.part_of(vtable)][program_.block(vtable).start.section()];
      return survives ? Keeper::SharedSection : Keeper::Nothing;
    }
    if (!used_.contains(vtable)) {
      return Keeper::Export;
    }
    if (isolated_[vtable]) {
      return Keeper::Initialiser;
    }
    return only_destroyed(vtable) ? std::optional(Keeper::Destructor) : std::nullopt;
  }

  [[nodiscard]] Finding describe(NodeId vtable, Keeper keeper,
                                 std::span<const NodeId> retained) const {
    Finding finding = finding_about(program_, WasteKind::DeadVtable, {vtable});
    std::uint64_t functions = 0;
    std::uint64_t relocations = 0;
    for (const NodeId node : retained) {
      finding.claim_node(program_, node);
      const BlockKind kind = program_.block(node).kind;
      relocations += (program_.cost(node)[Share::BaseRelocations] +
                      program_.cost(node)[Share::OtherRelocations])
                         .file;
      functions += kind == BlockKind::Function ? 1 : 0;
      if (node != vtable && (kind == BlockKind::Function || kind == BlockKind::Object)) {
        finding.nodes.push_back(node);
      }
      // Debug info has no line for a vtable, so one of its methods stands in.
      finding.source = finding.source.file.empty() && kind == BlockKind::Function
                           ? program_.source(node)
                           : finding.source;
    }
    const Explanation &why = explanations[static_cast<std::size_t>(keeper)];
    finding.exact = !program_.linked() && keeper == Keeper::Nothing;
    finding.detail =
        fmt::format("{}: {}; it alone keeps {}",
                    keeper == Keeper::Initialiser ? "never used" : "never instantiated", why.detail,
                    count_of(functions, "function"));
    finding.remedy = why.remedy;
    finding.kept_by = why.key;
    finding.figures = {{"vtable_bytes", program_.block(vtable).size},
                       {"relocation_bytes", relocations},
                       {"functions", functions}};
    return finding;
  }

  const Graph &graph_;
  const Program &program_;
  const KeptSections &kept_;
  const Reached &used_; ///< A library's exports count as used, unless its users are known.
  Table<NodeId, bool> isolated_;
  Demangler demangler_;
};

} // namespace

Findings find_dead_vtables(const Graph &graph, const KeptSections &kept) {
  return Finder(graph, kept).run();
}

} // namespace tare
