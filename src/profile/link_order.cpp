// A linker lays a section out in the order of its inputs, so along a section the units only rise,
// apart from a few fresh starts where it groups sections by name. References suggest units for a
// block: a vtable stands with the first unit that uses it, or with its methods. The suggestions
// that are kept are the heaviest chain that rises, found as a weighted increasing subsequence.
#include "profile/link_order.h"

#include "profile/unit_hints.h"

namespace tare {
namespace {

constexpr int fresh_start_cost = 16;

/// The best chain that ends in each prefix of the units, as a Fenwick tree.
class BestChains {
public:
  struct Chain {
    std::int64_t weight = 0;
    std::ptrdiff_t last_hint = -1;
    auto operator<=>(const Chain &) const = default;
  };
  explicit BestChains(std::size_t units) : tree_(units + 1) {}

  /// Costs no more than the offers did, so that many small sections stay cheap.
  void forget(std::span<const UnitHint> offered) {
    for (const UnitHint &hint : offered) {
      for (std::size_t at = hint.unit.value + 1; at < tree_.size(); at += at & -at) {
        tree_[at] = {};
      }
    }
  }

  [[nodiscard]] Chain up_to(UnitId unit) const {
    Chain best;
    for (std::size_t at = unit.value + 1; at > 0; at &= at - 1) {
      best = std::max(best, tree_[at]);
    }
    return best;
  }
  [[nodiscard]] Chain overall() const { return up_to(UnitId(tree_.size() - 2)); }
  void offer(UnitId unit, Chain chain) {
    for (std::size_t at = unit.value + 1; at < tree_.size(); at += at & -at) {
      tree_[at] = std::max(tree_[at], chain);
    }
  }

private:
  std::vector<Chain> tree_;
};

void keep_heaviest_chain(std::span<const UnitHint> hints, BestChains &chains,
                         Table<BlockId, UnitId> &unit_of) {
  std::vector<BestChains::Chain> before(hints.size());
  for (std::size_t first = 0, last = 0; first < hints.size(); first = last) {
    BestChains::Chain restart = chains.overall();
    restart.weight -= fresh_start_cost;
    for (; last < hints.size() && hints[last].block == hints[first].block; ++last) {
      before[last] = std::max(chains.up_to(hints[last].unit), restart);
    }
    for (std::size_t at = first; at < last; ++at) {
      chains.offer(hints[at].unit,
                   {before[at].weight + hints[at].weight, static_cast<std::ptrdiff_t>(at)});
    }
  }
  for (std::ptrdiff_t at = chains.overall().last_hint; at >= 0;
       at = before[static_cast<std::size_t>(at)].last_hint) {
    const UnitHint &hint = hints[static_cast<std::size_t>(at)];
    unit_of[hint.block] = hint.unit;
  }
  chains.forget(hints);
}

/// A block between two of one unit is that unit's too.
void fill_between_neighbours(const Blocks &blocks, Table<BlockId, UnitId> &unit_of) {
  BlockId previous;
  for (const BlockId id : blocks.ids()) {
    if (!unit_of[id]) {
      continue;
    }
    if (previous && unit_of[previous] == unit_of[id] &&
        blocks[previous].start.section() == blocks[id].start.section()) {
      for (const BlockId between : IdRange<BlockId>{previous, id}) {
        if (blocks[between].payer == between && blocks[between].kind != BlockKind::Literal) {
          unit_of[between] = unit_of[id];
        }
      }
    }
    previous = id;
  }
}

} // namespace

void infer_from_link_order(const Image &image, const Structure &structure,
                           std::size_t ordered_units, Table<BlockId, UnitId> &unit_of) {
  const Table<BlockId, UnitId> stated = unit_of;
  BestChains chains(ordered_units);
  // A VTT leads to construction vtables, and a class to its bases: each round goes one step.
  const int rounds = ordered_units == 0 ? 0 : 3;
  for (int round = 0; round < rounds; ++round) {
    const std::vector<UnitHint> hints =
        collect_unit_hints(image, structure, ordered_units, stated, unit_of);
    unit_of = stated;
    for (auto first = hints.begin(); first != hints.end();) {
      const BlockId end = structure.index.in(structure.blocks[first->block].start.section()).last;
      const auto last = std::ranges::lower_bound(first, hints.end(), end, {}, &UnitHint::block);
      keep_heaviest_chain({first, last}, chains, unit_of);
      first = last;
    }
    fill_between_neighbours(structure.blocks, unit_of);
    // What the order did not settle goes to the unit with the most hints.
    UnitHint best;
    for (std::size_t at = 0; at < hints.size(); ++at) {
      best = hints[at].block != best.block || hints[at].weight > best.weight ? hints[at] : best;
      if ((at + 1 == hints.size() || hints[at + 1].block != best.block) && !unit_of[best.block]) {
        unit_of[best.block] = best.unit;
      }
    }
  }
  fill_between_neighbours(structure.blocks, unit_of);
}

} // namespace tare
