// A page's findings, and where in its ledger they lie.
#pragma once

#include "report/html/inventory.h"
#include "waste/waste.h"

namespace tare {

/// Finds the nodes of findings among those of the page. Findings from the objects of a recorded
/// link have other nodes than the linked file, and are matched by name and unit.
class Sites {
public:
  Sites(const Programs &programs, const Inventory &inventory, const Waste *waste);

  [[nodiscard]] Claims claims() const;
  /// None if the page has no such symbol.
  [[nodiscard]] ItemId item_of(const Finding &finding, NodeId node) const;

private:
  [[nodiscard]] bool is_shown(const Program &program) const;
  [[nodiscard]] std::pair<const Program *, NodeId> locate(const Finding &finding,
                                                          NodeId node) const;

  const std::vector<Program> &programs_;
  const Inventory &inventory_;
  std::span<const Finding> findings_;
  std::multimap<std::string_view, NodeId> by_name_;
};

void write_findings(Page &page, const Waste &waste, const Sites &sites);

} // namespace tare
