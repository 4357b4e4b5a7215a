// Chains share their beginnings, so they are stored as a forest of links, each with the one before
// it. The first links are the items themselves. The rest are the slots, stubs and tables that some
// chain passes through: such a link is told by an item's name, but has its own way to a root.
#include "report/html/chains.h"

#include "report/printable.h"

namespace tare {
namespace {

using LinkId = Id<struct Link>;
using ReasonId = Id<struct Reason>;

struct Link {
  ItemId item;
  LinkId previous;
  ReasonId reason; ///< Only for the first of a chain. Its text is empty for what is dead.
  Sizes retained;
};

class Forest {
public:
  explicit Forest(const Inventory &inventory)
      : inventory_(inventory), links_(inventory.origins().size()) {}

  void add(const Keeping &keeping) {
    const Program &program = keeping.program();
    link_of_.assign(program.size(), LinkId());
    std::vector<NodeId> one(1);
    for (const ItemId item : inventory_.origins().ids()) {
      const Inventory::Origin &origin = inventory_.origins()[item];
      // In objects, an import stands for a definition elsewhere, and a dropped copy for the kept
      // one.
      if (origin.program == &program && program.present(origin.node) &&
          (origin.defined || program.linked())) {
        one.front() = origin.node;
        links_[LinkId(item.value)].retained = keeping.retained(one);
        pending_.emplace_back(LinkId(item.value), origin.node);
      }
    }
    while (!pending_.empty()) {
      const auto [link, node] = pending_.back();
      pending_.pop_back();
      connect(keeping, link, node);
    }
  }

  void write(Page &page) const {
    Numbers items = page.numbers("link.item");
    Numbers previous = page.numbers("link.previous");
    Numbers reasons = page.numbers("link.reason");
    Numbers file = page.numbers("retained.file");
    Numbers memory = page.numbers("retained.memory");
    for (const Link &link : links_) {
      if (link.item) {
        items.add(link.item.value);
      } else {
        file.add(link.retained.file);
        memory.add(link.retained.memory);
      }
      previous.add(link.previous.next().value);
      reasons.add(link.reason.next().value);
    }
    std::vector<std::string> texts;
    for (const ReasonId reason : reasons_.ids()) {
      texts.push_back(printable(reasons_[reason]));
    }
    page.lines("reasons", texts);
  }

private:
  void connect(const Keeping &keeping, LinkId link, NodeId node) {
    const Reached &live = keeping.live();
    if (!live.contains(node)) {
      links_[link].reason = reasons_.intern(keeping.reason({}));
      return;
    }
    const NodeId told = keeping.told_as(node, !links_[link].item);
    for (; live.from[node] != node; node = live.from[node]) {
      if (keeping.told_as(live.from[node], false) != told) {
        const LinkId previous = link_on_the_way(keeping, live.from[node]);
        links_[link].previous = previous;
        return;
      }
    }
    links_[link].reason = reasons_.intern(keeping.reason(node));
  }

  LinkId link_on_the_way(const Keeping &keeping, NodeId node) {
    const NodeId told = keeping.told_as(node, false);
    const ItemId item = inventory_.item_of(keeping.program(), told);
    const Inventory::Origin &origin = inventory_.origins()[item];
    if (told == node && origin.node == node && origin.defined) {
      return LinkId(item.value);
    }
    if (!link_of_[node]) {
      link_of_[node] = links_.add({item, {}, {}, {}});
      pending_.emplace_back(link_of_[node], node);
    }
    return link_of_[node];
  }

  const Inventory &inventory_;
  Table<LinkId, Link> links_;
  Interner<ReasonId> reasons_;
  Table<NodeId, LinkId> link_of_;
  std::vector<std::pair<LinkId, NodeId>> pending_;
};

} // namespace

void write_chains(Page &page, const Inventory &inventory, const std::deque<Keeping> &graphs) {
  Forest forest(inventory);
  for (const Keeping &keeping : graphs) {
    forest.add(keeping);
  }
  forest.write(page);
}

} // namespace tare
