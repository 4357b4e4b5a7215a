// Fills a ledger from a command's inputs, and remembers which item each node of a program is in.
#pragma once

#include "graph/loading.h"
#include "report/html/ledger.h"
#include "waste/finding.h"

#include <map>

namespace tare {

/// The bytes that findings would remove.
struct Claims {
  std::map<const Program *, std::vector<Finding::Claim>>
      of_nodes; ///< As `merge_claims` gives them.
  /// Layout takes whole sections, and so a part of every symbol. It is summed apart, so that the
  /// map can show it more quietly.
  std::set<const Section *> of_layout;
};

/// It works in two steps, so that the waste can be sought beside the first.
class Inventory {
public:
  Inventory(const std::vector<View> &views, Workers workers);

  /// Makes an item of each function, variable and import. The inputs must outlive the inventory.
  void take(const Inputs &inputs, const Programs &programs);
  /// Charges every byte to its item, and the claimed ones also as waste. It adds only items that
  /// no node is in, so the two functions below may be used meanwhile.
  void charge(const Claims &claims);

  [[nodiscard]] ItemId item_of(const Program &program, NodeId node) const;
  /// The items that `take` made, in order. Their node is none if they have no name of their own,
  /// and their program is null if the link leaves their file out.
  struct Origin {
    const Program *program = nullptr;
    NodeId node;
    std::uint32_t line = 0;
    bool defined = false;
  };
  [[nodiscard]] const Table<ItemId, Origin> &origins() const { return origins_; }

  FilterResult write(Page &page, const PageOptions &options) const;

private:
  /// One ELF file, or an archive's own bytes.
  struct Holding {
    const Profile *profile = nullptr;
    const Program *program = nullptr;
    PartId part;
    std::array<std::unique_ptr<Labeller>, view_names.size()> labellers;
    Table<BlockId, ItemId> item_of;
  };

  void take_profile(const Profile &profile, const Program *program, PartId part, Workers workers);
  void charge_holding(Holding &holding, const Claims &claims);
  /// Valid until the next call.
  std::span<LabelId> label(Holding &holding, const std::vector<View> &views, const Atom &atom);

  std::vector<View> views_;
  Workers workers_;
  Ledger ledger_;
  std::array<Labels, view_names.size()> labels_;
  std::deque<Profile> outside_programs_;
  std::vector<Holding> holdings_;
  std::map<const Program *, std::size_t> first_holding_;
  Table<ItemId, Origin> origins_;
  std::vector<LabelId> row_;
};

} // namespace tare
