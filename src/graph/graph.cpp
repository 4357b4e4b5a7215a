#include "graph/graph.h"

#include "arch/scanner.h"
#include "base/sorted.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace tare {
namespace {

/// Lists the edges of a program. Where a reference may mean more than it says, it errs towards
/// more.
class EdgeLister {
public:
  explicit EdgeLister(const Program &program) : program_(program) {
    for (const PartId part : program.parts().ids()) {
      const Profile &profile = program.parts()[part].profile;
      for (const SectionId id : profile.image.sections.ids()) {
        if (const Section &section = profile.image.sections[id];
            section.allocated && !section.name.starts_with('.')) {
          named_sets_.emplace(section.name, std::pair(part, id));
        }
      }
    }
    for (const Symbol &symbol :
         program.linked() ? program.first_image().symbols : std::span<const Symbol>()) {
      if (symbol.type <= SymbolType::Function && symbol.place &&
          !program.first_image().position_independent) {
        entry_points_.push_back(symbol.place);
      }
    }
    sort_unique(entry_points_);
    program.linked() ? tie_vtables() : tie_groups();
  }

  void list(NodeId from, std::vector<NodeId> &targets) {
    targets_ = &targets;
    anchored_.clear();
    // GCC's start-up code compares the bounds of an empty table that follows the last variable.
    const bool names_end_of_data =
        program_.linked() && program_.name(from).ends_with("register_tm_clones");
    for (const Reference &reference : program_.references(from)) {
      const NodeId to = program_.target(from, reference);
      const Block &block = program_.block(to);
      if (reference.guessed && block.kind == BlockKind::Function &&
          !is_entry_point(reference.target, block)) {
        continue;
      }
      if (names_end_of_data && block.kind != BlockKind::Slot && block.kind > BlockKind::Function &&
          block.kind != BlockKind::Stub) {
        continue;
      }
      add(to);
      if (block.kind == BlockKind::Function || reference.use == Use::Call) {
        continue;
      }
      const bool from_code = program_.section(from).content == Content::Code;
      if (program_.linked()) {
        add_neighbours(from, reference, to, from_code);
      } else if (from_code) {
        add_anchored(from, reference);
      }
    }
    if (const auto companion = next_in_group_.find(from); companion != next_in_group_.end()) {
      add(companion->second);
    }
    for (const NodeId piece : program_.pieces(from)) {
      // Only the exception table may lead to a cold part.
      if (program_.block(piece).parent) {
        add(piece);
      }
    }
    if (const std::string_view set = program_.block(from).kind == BlockKind::Import
                                         ? bounded_section(program_.name(from))
                                         : "";
        !set.empty()) {
      for (auto [member, end] = named_sets_.equal_range(set); member != end; ++member) {
        add_section(member->second.first, member->second.second);
      }
    }
  }

private:
  /// No option splits a section group, so its members form a ring.
  void tie_groups() {
    std::map<std::pair<PartId, GroupId>, NodeId> first_of;
    for (const NodeId node : program_.nodes()) {
      const GroupId group = program_.present(node) ? program_.section(node).group : GroupId();
      if (const NodeId first =
              group ? first_of.try_emplace({program_.part_of(node), group}, node).first->second
                    : node;
          first != node) {
        next_in_group_[node] =
            std::exchange(next_in_group_.try_emplace(first, first).first->second, node);
      }
    }
  }

  /// A linked file does not show groups, but GCC puts a class's VTT in that of its vtable.
  void tie_vtables() {
    std::map<std::string_view, NodeId> tables;
    for (const NodeId node : program_.nodes_where(
             [&](NodeId each) { return program_.name(each).starts_with("_ZTT"); })) {
      tables.emplace(program_.name(node).substr(4), node);
    }
    for (const NodeId node : program_.nodes_where(
             [&](NodeId each) { return program_.name(each).starts_with("_ZTV"); })) {
      if (const auto table = tables.find(program_.name(node).substr(4)); table != tables.end()) {
        next_in_group_[node] = table->second;
      }
    }
  }

  void add(NodeId to) {
    if (program_.present(to) && (targets_->empty() || targets_->back() != to)) {
      targets_->push_back(to);
    }
  }

  void add_section(PartId part, SectionId section) {
    for (const BlockId block : program_.parts()[part].profile.structure.index.in(section)) {
      add(program_.node(part, block));
    }
  }

  /// A number that lands in the middle of a function is no pointer to it.
  [[nodiscard]] bool is_entry_point(Place target, const Block &function) const {
    const Place place = program_.first_image().cpu == Cpu::Arm
                            ? Place(target.section(), target.offset() & ~std::uint64_t{1})
                            : target;
    return place == function.start || std::ranges::binary_search(entry_points_, place);
  }

  /// Compilers fold offsets into addresses, so code may name only the end of an array, or a place
  /// before it as in `table[letter - 'a']`. Vtables and type info are never indexed that way.
  void add_neighbours(NodeId from, const Reference &reference, NodeId to, bool from_code) {
    const Block &block = program_.block(to);
    const Image &image = program_.first_image();
    // A cursor may be an end pointer. The entries of a table point at what they mean.
    const bool from_table = !from_code && program_.block(from).size > 4U * image.word_size;
    const bool names_target = reference.symbol && image.symbols[reference.symbol].size != 0;
    if (reference.use != Use::Address || names_target || from_table || !block.start ||
        block.kind == BlockKind::Slot || to == from || block.evidence == Evidence::Label ||
        program_.name(from).starts_with("_ZT")) {
      return;
    }
    const auto add_array = [&](NodeId node) {
      if (program_.block(node).kind == BlockKind::Object &&
          !program_.name(node).starts_with("_ZT")) {
        add(node);
      }
    };
    const bool at_start = reference.target == block.start;
    if (const Block &before = program_.block(to == NodeId(0) ? to : to.previous());
        at_start && before.size > image.word_size &&
        image.address_of(before.end()) == image.address_of(block.start)) {
      add_array(to.previous());
    }
    if (!from_code) {
      return;
    }
    const bool plainly_meant = at_start ? block.kind == BlockKind::Object || block.size > 32
                                        : program_.name(to).starts_with("_ZT");
    const std::uint64_t reach = reference.guessed ? (plainly_meant ? 8 : 512)
                                : plainly_meant   ? 0
                                                  : 64;
    for (NodeId next = to.next();
         next.value < program_.size() && program_.block(next).start - reference.target <= reach;
         next = next.next()) {
      add_array(next);
    }
  }

  /// In an object, GCC reaches all the variables of a section from one relocation to its anchor.
  void add_anchored(NodeId from, const Reference &reference) {
    const Image &image = program_.profile(from).image;
    if (image.cpu <= Cpu::I386 || !reference.symbol || !reference.target) {
      return;
    }
    const Symbol &symbol = image.symbols[reference.symbol];
    const Section &section = image.section_of(reference.target);
    if ((symbol.type == SymbolType::Section || symbol.name.starts_with(".LANCHOR")) &&
        !section.mergeable && section.content != Content::Code) {
      if (anchored_.insert(reference.target.section()).second) {
        add_section(program_.part_of(from), reference.target.section());
      }
    }
  }

  const Program &program_;
  std::multimap<std::string_view, std::pair<PartId, SectionId>> named_sets_;
  std::vector<Place> entry_points_;
  std::map<NodeId, NodeId> next_in_group_;
  std::set<SectionId> anchored_; ///< Those that the node at hand already reaches in full.
  std::vector<NodeId> *targets_ = nullptr;
};

} // namespace

Graph::Graph(const Program &program) : program_(program), roots_(find_roots(program)) {
  EdgeLister lister(program);
  std::vector<NodeId> targets;
  for (const NodeId from : program.nodes()) {
    targets.clear();
    lister.list(from, targets);
    successors_.push_back(targets);
  }
  // Doubtful roots come last, so that a chain starts from one only if nothing better keeps it.
  needed_ = reach(roots_where([](RootKind kind) { return kind < RootKind::Export; }));
  live_ = needed_;
  extend(live_, roots_where([](RootKind kind) { return kind == RootKind::Export; }));
  for (Reached *reached : {&live_, &needed_}) {
    extend(*reached, roots_where([](RootKind kind) { return kind > RootKind::Export; }));
  }
}

std::vector<NodeId> Graph::extend(Reached &reached, std::span<const NodeId> starts) const {
  std::vector<NodeId> queue;
  const auto visit = [&](NodeId node, NodeId from) {
    if (!reached.contains(node)) {
      reached.from[node] = from;
      queue.push_back(node);
    }
  };
  for (const NodeId start : starts) {
    visit(start, start);
  }
  // The queue grows while it is read.
  std::size_t next = 0;
  while (next < queue.size()) {
    const NodeId from = queue[next++];
    for (const NodeId to : successors(from)) {
      visit(to, from);
    }
  }
  return queue;
}

Reached Graph::reach(std::span<const NodeId> starts) const {
  Reached reached{Table<NodeId, NodeId>(program_.size())};
  extend(reached, starts);
  return reached;
}

std::string why_liveness_is_unknown(const Program &program) {
  const Image &image = program.first_image();
  if (!can_decode(image)) {
    return fmt::format("tare cannot decode {}{} instructions",
                       image.big_endian ? "big-endian " : "", image.cpu_name);
  }
  if (program.linked() && !image.has_symbol_table) {
    return "without a symbol table, the bounds of functions and variables are not known";
  }
  const auto lacks_bytes = [](const Section &section) {
    return section.content == Content::Code && section.size != 0 && section.bytes.empty();
  };
  if (std::ranges::any_of(image.sections, lacks_bytes)) {
    return "this is a debug file, without the program's code";
  }
  for (const Part &part : program.parts()) {
    for (const Symbol &symbol :
         program.linked() ? std::span<const Symbol>() : part.profile.image.symbols) {
      if (symbol.name == "__gnu_lto_slim") {
        return fmt::format("{} was compiled with -flto, and has no machine code yet",
                           part.profile.image.display_name());
      }
    }
    if (part.profile.image.section_named(".gopclntab")) {
      return "Go finds its functions through tables that tare does not read";
    }
  }
  return program.context().has_unread_members
             ? "some archive members are not ELF, and may use anything"
             : "";
}

} // namespace tare
