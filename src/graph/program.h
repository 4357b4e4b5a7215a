// One linked file, or objects taken together as a link would take them, as one graph of blocks.
#pragma once

#include "base/adjacency.h"
#include "graph/link.h"
#include "profile/profile.h"

#include <array>
#include <unordered_set>

namespace tare {

using NodeId = Id<struct Node>;

/// The shares of a node's cost, apart because different remedies remove different ones.
enum class Share : std::uint8_t {
  Body, ///< Its own bytes, and the padding after them.
  Unwind,
  BaseRelocations,
  OtherRelocations,
  DynamicSymbols,
  StaticSymbols,
};
constexpr std::array all_shares{
    Share::Body,           Share::Unwind,       Share::BaseRelocations, Share::OtherRelocations,
    Share::DynamicSymbols, Share::StaticSymbols};

struct Cost {
  std::array<Sizes, all_shares.size()> shares;

  Sizes &operator[](Share share) { return shares[static_cast<std::size_t>(share)]; }
  Sizes operator[](Share share) const { return shares[static_cast<std::size_t>(share)]; }
  [[nodiscard]] Sizes total() const {
    return std::accumulate(shares.begin(), shares.end(), Sizes());
  }
};

struct Part {
  Profile profile;
  Resolution resolution; ///< Empty for a linked file.
  NodeId first_node;
};

struct SourceLocation {
  std::string_view file; ///< Empty if unknown.
  std::uint32_t line = 0;
  auto operator<=>(const SourceLocation &) const = default;
};

/// What is known of the world outside a program.
struct LinkContext {
  std::vector<std::string> keep;
  /// Names that other modules use, or define too, so that the program's own must be exported.
  std::unordered_set<std::string_view> imported;
  std::unordered_set<std::string_view> exported; ///< By the file that objects were linked into.
  std::size_t users = 0;                         ///< How many modules `imported` comes from.
  bool exports_all = false;                      ///< Objects are linked with -shared or -rdynamic.
  bool is_static_library =
      false; ///< Objects with no entry point, whose globals others may link to.
  bool has_unread_members = false;
};

class Program {
public:
  /// The profiles need all references, and units.
  Program(Table<PartId, Part> parts, LinkContext context);

  [[nodiscard]] const LinkContext &context() const { return context_; }

  [[nodiscard]] const Table<PartId, Part> &parts() const { return parts_; }
  Table<PartId, Part> take_parts() && { return std::move(parts_); }
  /// For a linked file, its image; for objects, the first, which tells the CPU.
  [[nodiscard]] const Image &first_image() const { return parts_.front().profile.image; }
  [[nodiscard]] bool linked() const { return first_image().linked(); }
  [[nodiscard]] std::size_t size() const { return part_of_.size(); }
  [[nodiscard]] IdRange<NodeId> nodes() const { return part_of_.ids(); }
  template <class Test> [[nodiscard]] std::vector<NodeId> nodes_where(Test test) const {
    std::vector<NodeId> passed;
    for (const NodeId node : nodes()) {
      if (test(node)) {
        passed.push_back(node);
      }
    }
    return passed;
  }

  [[nodiscard]] NodeId node(PartId part, BlockId block) const {
    return block ? NodeId(parts_[part].first_node.value + block.value) : NodeId();
  }
  /// The node that a symbol stands for once it is resolved.
  [[nodiscard]] NodeId node(SymbolRef symbol) const;
  [[nodiscard]] NodeId node_at(PartId part, Place place) const {
    return node(part, parts_[part].profile.structure.index.at(place));
  }
  [[nodiscard]] NodeId node_of(PartId part, Target target) const {
    const NodeId named = target.symbol ? node(SymbolRef{part, target.symbol}) : NodeId();
    return named ? named : node_at(part, target.place);
  }
  /// The variables of shared libraries that a linked program has made room for. Sorted.
  [[nodiscard]] std::vector<NodeId> copied_variables() const;
  [[nodiscard]] PartId part_of(NodeId node) const { return part_of_[node]; }
  [[nodiscard]] const Profile &profile(NodeId node) const { return parts_[part_of_[node]].profile; }
  [[nodiscard]] BlockId block_id(NodeId node) const {
    return BlockId(node.value - parts_[part_of_[node]].first_node.value);
  }
  [[nodiscard]] const Block &block(NodeId node) const {
    return profile(node).structure.blocks[block_id(node)];
  }
  [[nodiscard]] const Section &section(NodeId node) const {
    return profile(node).image.section_of(block(node).start);
  }
  /// Null for an unnamed node.
  [[nodiscard]] const Symbol *symbol(NodeId node) const;
  /// Mangled; empty for an unnamed node.
  [[nodiscard]] std::string_view name(NodeId node) const {
    return profile(node).symbol_name(block_id(node));
  }
  [[nodiscard]] SourceLocation source(NodeId node) const;
  /// Null if unknown.
  [[nodiscard]] const Unit *unit(NodeId node) const;
  /// False for the copies that the linker drops: of COMDAT groups, and of common symbols.
  [[nodiscard]] bool present(NodeId node) const { return present_[node]; }
  /// For objects, only the bytes that would be loaded once they are linked.
  [[nodiscard]] const Cost &cost(NodeId node) const { return costs_[node]; }

  [[nodiscard]] std::span<const Reference> references(NodeId node) const {
    return present(node) ? profile(node).structure.references_from(block_id(node))
                         : std::span<const Reference>();
  }
  [[nodiscard]] NodeId target(NodeId from, const Reference &reference) const;
  /// The nodes that refer to it, once for each reference.
  [[nodiscard]] std::span<const NodeId> users(NodeId node) const { return users_[node]; }
  /// The function or variable that it is a part of, or that a stub or slot leads to; else itself.
  [[nodiscard]] NodeId principal(NodeId node) const {
    return this->node(part_of_[node], profile(node).structure.principal(block_id(node)));
  }
  /// The functions and variables that refer to it, directly or through a stub or slot. Sorted.
  [[nodiscard]] std::vector<NodeId> principal_users(NodeId node) const;
  /// The other nodes that have it as their principal.
  [[nodiscard]] std::span<const NodeId> pieces(NodeId node) const { return pieces_[node]; }

private:
  void mark_present(PartId id);
  void add_costs(PartId id);

  Table<PartId, Part> parts_;
  LinkContext context_;
  Table<NodeId, PartId> part_of_;
  Table<NodeId, bool> present_;
  Table<NodeId, Cost> costs_;
  Adjacency<NodeId, NodeId> users_;
  Adjacency<NodeId, NodeId> pieces_;
};

} // namespace tare
