#include "report/html/findings.h"

#include "base/sorted.h"
#include "report/printable.h"
#include "report/waste_report.h"
#include "waste/claims.h"

namespace tare {
namespace {

/// The items that a finding is about, and then the others that it would take bytes from.
void write_items(Page &page, const Waste &waste, const Sites &sites) {
  Numbers subject_counts = page.numbers("finding.subjects");
  Numbers item_counts = page.numbers("finding.counts");
  Numbers items = page.numbers("finding.items");
  std::vector<ItemId> subjects;
  std::vector<ItemId> others;
  for (const Finding &finding : waste.findings) {
    subjects.clear();
    others.clear();
    if (finding.kind != WasteKind::Layout) {
      for (const NodeId node : finding.nodes) {
        subjects.push_back(sites.item_of(finding, node));
      }
      for (const Finding::Claim &claim : finding.claims) {
        others.push_back(sites.item_of(finding, claim.node));
      }
    }
    for (std::vector<ItemId> *list : {&subjects, &others}) {
      sort_unique(*list);
      std::erase_if(*list, [&](ItemId item) {
        return !item || (list == &others && std::ranges::binary_search(subjects, item));
      });
      std::ranges::for_each(*list, [&](ItemId item) { items.add(item.value); });
    }
    subject_counts.add(subjects.size());
    item_counts.add(subjects.size() + others.size());
  }
}

} // namespace

Sites::Sites(const Programs &programs, const Inventory &inventory, const Waste *waste)
    : programs_(programs.programs), inventory_(inventory),
      findings_(waste != nullptr ? waste->findings : std::span<const Finding>()) {
  if (std::ranges::all_of(findings_,
                          [&](const Finding &finding) { return is_shown(*finding.program); })) {
    return;
  }
  const Program &linked = programs_.front();
  for (const NodeId node : linked.nodes()) {
    if (!linked.name(node).empty()) {
      by_name_.emplace(linked.name(node), node);
    }
  }
}

bool Sites::is_shown(const Program &program) const {
  return !std::less()(&program, programs_.data()) &&
         std::less()(&program, programs_.data() + programs_.size());
}

std::pair<const Program *, NodeId> Sites::locate(const Finding &finding, NodeId node) const {
  const Program &own = *finding.program;
  if (!node || is_shown(own)) {
    return {&own, node};
  }
  const Program &linked = programs_.front();
  const auto [first, last] = by_name_.equal_range(own.name(node));
  const auto twin = std::find_if(first, last, [&](const auto &named) {
    const Unit *unit = linked.unit(named.second);
    return std::next(first) == last ||
           (unit != nullptr && own.unit(node) != nullptr && unit->path == own.unit(node)->path);
  });
  return {&linked, twin != last ? twin->second : NodeId()};
}

ItemId Sites::item_of(const Finding &finding, NodeId node) const {
  const auto [program, twin] = locate(finding, node);
  return twin ? inventory_.item_of(*program, twin) : ItemId();
}

Claims Sites::claims() const {
  Claims claims;
  for (const Finding &finding : findings_) {
    if (finding.kind == WasteKind::Layout) {
      for (const auto &[image, id] : finding.sections) {
        claims.of_layout.insert(&image->sections[id]);
      }
      continue;
    }
    for (const Finding::Claim &claim : finding.claims) {
      if (const auto [program, twin] = locate(finding, claim.node); twin) {
        claims.of_nodes[program].push_back({twin, claim.share, claim.sizes});
      }
    }
  }
  for (auto &[program, list] : claims.of_nodes) {
    list = merge_claims(*program, std::move(list));
  }
  return claims;
}

void write_findings(Page &page, const Waste &waste, const Sites &sites) {
  write_items(page, waste, sites);
  page.json("waste", [&](Json &json) {
    write_waste_totals(json, waste);
    Demangler demangler;
    Interner<LabelId> remedies;
    json.objects("findings", waste.findings, [&](const Finding &finding) {
      json.text("kind", name_of(finding.kind));
      json.text("name", printable(demangler.demangle(finding.name)));
      json.number("count", finding.count);
      json.sizes(finding.saved);
      json.flag("exact", finding.exact);
      json.text("detail", printable(describe_finding(finding, waste)));
      json.number("remedy", remedies.intern(printable(finding.remedy)).value);
    });
    json.texts("remedies", texts_of(remedies));
    write_printable(json, "notes", waste.notes);
  });
}

} // namespace tare
