#include "graph/program.h"

#include "base/sorted.h"
#include "graph/shares.h"

namespace tare {

Program::Program(Table<PartId, Part> parts, LinkContext context)
    : parts_(std::move(parts)), context_(std::move(context)) {
  for (const PartId id : parts_.ids()) {
    parts_[id].first_node = part_of_.next_id();
    part_of_.insert(part_of_.end(), parts_[id].profile.structure.blocks.size(), id);
    mark_present(id);
  }
  costs_.resize(size());
  for (const PartId id : parts_.ids()) {
    add_costs(id);
  }
  users_ = {size(), [&](auto emit) {
              for (const NodeId from : nodes()) {
                for (const Reference &reference : references(from)) {
                  emit(target(from, reference), from);
                }
              }
            }};
  pieces_ = {size(), [&](auto emit) {
               for (const NodeId piece : nodes()) {
                 if (const NodeId whole = principal(piece); whole != piece) {
                   emit(whole, piece);
                 }
               }
             }};
}

void Program::add_costs(PartId id) {
  const Profile &profile = parts_[id].profile;
  const Image &image = profile.image;
  ShareFinder shares;
  profile.atoms.for_each(image, [&](const Atom &atom) {
    const Section &section = image.section_of(atom.start);
    const auto [block, share] = shares.next(section, atom);
    const NodeId owner = node(id, block);
    if (owner && (image.linked() || (section.allocated && present(owner)))) {
      costs_[owner][share] += section.sizes_of(atom.start.offset(), atom.size);
    }
  });
}

NodeId Program::node(SymbolRef symbol) const {
  if (const auto &bound = parts_[symbol.part].resolution.bound; !bound.empty()) {
    symbol = bound[symbol.symbol];
  }
  return node(symbol.part, parts_[symbol.part].profile.structure.block_of[symbol.symbol]);
}

std::vector<NodeId> Program::copied_variables() const {
  std::vector<NodeId> copied;
  for (const Relocation *relocation : first_image().loader_relocations(RelocationKind::Copy)) {
    copied.push_back(node_at(PartId(0), relocation->site));
  }
  sort_unique(copied);
  return copied;
}

std::vector<NodeId> Program::principal_users(NodeId node) const {
  std::vector<NodeId> found;
  const auto add_users_of = [&](NodeId part) {
    for (const NodeId user : users(part)) {
      // A pointer in the start-up list is charged to its target, but is its user all the same.
      const bool listed =
          section(user).role == Role::Initialisers || section(user).role == Role::Finalisers;
      if (listed || principal(user) != node) {
        found.push_back(listed ? user : principal(user));
      }
    }
  };
  add_users_of(node);
  std::ranges::for_each(pieces(node), add_users_of);
  sort_unique(found);
  return found;
}

const Symbol *Program::symbol(NodeId node) const {
  const SymbolId id = block(node).symbol;
  return id ? &profile(node).image.symbols[id] : nullptr;
}

SourceLocation Program::source(NodeId node) const {
  const Profile &owner = profile(node);
  const SourceLine line = owner.attribution.source_of[block_id(node)];
  return line.file ? SourceLocation{owner.debug.files[line.file], line.line} : SourceLocation();
}

const Unit *Program::unit(NodeId node) const {
  const Attribution &attribution = profile(node).attribution;
  const UnitId id = attribution.unit_of[block_id(node)];
  return id ? &attribution.units[id] : nullptr;
}

void Program::mark_present(PartId id) {
  const Part &part = parts_[id];
  for (const Block &block : part.profile.structure.blocks) {
    const bool lost_common = block.symbol && part.profile.image.symbols[block.symbol].common &&
                             part.resolution.bound[block.symbol] != SymbolRef{id, block.symbol};
    present_.push_back(!lost_common && (part.resolution.discarded.empty() ||
                                        !part.resolution.discarded[block.start.section()]));
  }
}

NodeId Program::target(NodeId from, const Reference &reference) const {
  const PartId part = part_of_[from];
  const auto &bound = parts_[part].resolution.bound;
  if (!bound.empty() && reference.symbol &&
      bound[reference.symbol] != SymbolRef{part, reference.symbol}) {
    if (const NodeId elsewhere = node(SymbolRef{part, reference.symbol})) {
      return elsewhere;
    }
  }
  return node(part, reference.to);
}

} // namespace tare
