#include "report/html/inventory.h"

#include "graph/shares.h"

namespace tare {
namespace {

constexpr std::size_t cost_side = 0;
constexpr std::size_t waste_side = 1;
constexpr std::size_t layout_side = 2;

/// A namespace is known only once all scopes are, so until the end the two views share labels.
std::size_t labeller_of(View view) {
  return static_cast<std::size_t>(view == View::Namespace ? View::Scope : view);
}

/// Hands out what is claimed of each node as its bytes come by.
class Unspent {
public:
  Unspent() = default;
  Unspent(std::span<const Finding::Claim> claims, NodeId first, std::size_t blocks) {
    const auto from = [&](std::size_t node) {
      return std::ranges::lower_bound(claims, NodeId(node), {}, &Finding::Claim::node);
    };
    const std::span own(from(first.value), from(first.value + blocks));
    cost_of_.resize(own.empty() ? 0 : blocks);
    for (const Finding::Claim &claim : own) {
      CostId &id = cost_of_[BlockId(claim.node.value - first.value)];
      id = id ? id : costs_.add({});
      costs_[id][claim.share] = claim.sizes;
    }
  }

  Sizes take(BlockId block, Share share, Sizes most) {
    if (!cost_of_.holds(block) || !cost_of_[block]) {
      return {};
    }
    Sizes &left = costs_[cost_of_[block]][share];
    const Sizes taken{std::min(left.file, most.file), std::min(left.memory, most.memory)};
    left -= taken;
    return taken;
  }

private:
  using CostId = Id<Cost>;
  Table<BlockId, CostId> cost_of_;
  Table<CostId, Cost> costs_;
};

std::vector<const elf::Member *> members_left_out(const Inputs &inputs, const Programs &programs) {
  std::multiset<const void *> linked;
  for (const Program &program : programs.programs) {
    for (const Part &part : program.parts()) {
      linked.insert(part.profile.image.file.bytes.data());
    }
  }
  std::vector<const elf::Member *> members;
  for (const elf::Input &input : inputs.files) {
    for (const elf::Member &member : input.members) {
      if (linked.extract(member.file.bytes.data()).empty()) {
        members.push_back(&member);
      }
    }
  }
  return members;
}

} // namespace

Inventory::Inventory(const std::vector<View> &views, Workers workers)
    : views_(views), workers_(workers), ledger_(views, layout_side + 1) {}

void Inventory::take(const Inputs &inputs, const Programs &programs) {
  for (const Program &program : programs.programs) {
    first_holding_[&program] = holdings_.size();
    for (const PartId part : program.parts().ids()) {
      take_profile(program.parts()[part].profile, &program, part, workers_);
    }
  }
  const std::vector<const elf::Member *> members = members_left_out(inputs, programs);
  const Needs needs = needs_of(views_);
  outside_programs_.resize(members.size());
  workers_.for_each(members.size(), [&](std::size_t index, std::size_t) {
    outside_programs_[index] =
        make_profile(open_member(*members[index], inputs.debug_files, needs), needs, Workers(1));
  });
  for (const elf::Input &input : inputs.files) {
    std::ranges::transform(input.fillers, std::back_inserter(outside_programs_), filler_profile);
  }
  for (const Profile &profile : outside_programs_) {
    take_profile(profile, nullptr, {}, workers_);
  }
}

std::span<LabelId> Inventory::label(Holding &holding, const std::vector<View> &views,
                                    const Atom &atom) {
  row_.resize(views.size());
  for (std::size_t column = 0; column < views.size(); ++column) {
    row_[column] = holding.labellers[labeller_of(views[column])]->label(atom);
  }
  return row_;
}

void Inventory::take_profile(const Profile &profile, const Program *program, PartId part,
                             Workers workers) {
  Holding &holding = holdings_.emplace_back(Holding{&profile, program, part, {}, {}});
  for (const View view : views_) {
    if (const std::size_t index = labeller_of(view); !holding.labellers[index]) {
      holding.labellers[index] =
          std::make_unique<Labeller>(profile, static_cast<View>(index), labels_[index], workers);
    }
  }
  const Blocks &blocks = profile.structure.blocks;
  Table<BlockId, ItemId> of_payer(blocks.size());
  for (const BlockId id : blocks.ids()) {
    const BlockId payer = blocks[id].payer;
    ItemId &item = of_payer[payer];
    if (!item) {
      const auto labels = label(holding, ledger_.items.views, {blocks[id].start, 0, id, {}, {}});
      const bool named = blocks[payer].stands_alone();
      item = named ? ledger_.items.add(labels) : ledger_.items.shared(labels);
      origins_.resize(ledger_.items.size());
      if (named) {
        origins_[item] = {program, program != nullptr ? program->node(part, payer) : NodeId(),
                          profile.attribution.source_of[payer].line,
                          blocks[payer].kind != BlockKind::Import};
      }
    }
    holding.item_of.push_back(item);
  }
}

ItemId Inventory::item_of(const Program &program, NodeId node) const {
  return holdings_[first_holding_.at(&program) + program.part_of(node).value]
      .item_of[program.block_id(node)];
}

void Inventory::charge(const Claims &claims) {
  for (Holding &holding : holdings_) {
    charge_holding(holding, claims);
  }
}

void Inventory::charge_holding(Holding &holding, const Claims &claims) {
  const Image &image = holding.profile->image;
  const auto found = claims.of_nodes.find(holding.program);
  Unspent unspent = found == claims.of_nodes.end()
                        ? Unspent()
                        : Unspent(found->second, holding.program->parts()[holding.part].first_node,
                                  holding.item_of.size());
  ShareFinder shares;
  const std::vector<View> &spot_views = ledger_.spots.views;
  const auto inline_column =
      static_cast<std::size_t>(std::ranges::find(spot_views, View::Inline) - spot_views.begin());
  holding.profile->atoms.for_each(image, [&](const Atom &atom) {
    const Section &section = image.section_of(atom.start);
    const std::pair<BlockId, Share> bearer = shares.next(section, atom);
    const ItemId item = atom.block
                            ? holding.item_of[atom.block]
                            : ledger_.items.shared(label(holding, ledger_.items.views, atom));
    const std::span<LabelId> labels = label(holding, spot_views, atom);
    const auto charge_run = [&](const Atom &run) {
      const Sizes sizes = section.sizes_of(run.start.offset(), run.size);
      const SpotId spot = ledger_.spots.shared(labels);
      ledger_.charge(item, spot, cost_side, sizes);
      const Sizes wasted = unspent.take(bearer.first, bearer.second, sizes);
      ledger_.charge(item, spot, waste_side, wasted);
      ledger_.charge(item, spot, layout_side,
                     claims.of_layout.contains(&section) ? sizes - wasted : Sizes());
    };
    if (inline_column == labels.size()) {
      charge_run(atom);
      return;
    }
    holding.labellers[labeller_of(View::Inline)]->for_each_part(atom,
                                                                [&](const Atom &run, LabelId file) {
                                                                  labels[inline_column] = file;
                                                                  charge_run(run);
                                                                });
  });
}

FilterResult Inventory::write(Page &page, const PageOptions &options) const {
  Numbers lines = page.numbers("symbol.line");
  Numbers defined = page.numbers("symbol.defined");
  for (const Origin &origin : origins_) {
    lines.add(origin.line);
    defined.add(origin.defined ? 1 : 0);
  }
  const auto texts = [&](View view) {
    const Labels &labels = labels_[labeller_of(view)];
    std::vector<std::string_view> all = texts_of(labels.texts);
    if (view == View::Namespace) {
      std::ranges::transform(all, all.begin(),
                             [&](std::string_view scope) { return labels.namespace_of(scope); });
    }
    return all;
  };
  return ledger_.write(page, texts, options, workers_);
}

} // namespace tare
