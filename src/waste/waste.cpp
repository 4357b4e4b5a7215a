#include "waste/waste.h"

#include "base/phase.h"
#include "base/sorted.h"
#include "profile/survey.h"
#include "waste/claims.h"
#include "waste/dead_code.h"
#include "waste/dead_vtables.h"
#include "waste/duplicate_code.h"
#include "waste/duplicate_data.h"
#include "waste/exports.h"
#include "waste/layout.h"
#include "waste/relocations.h"
#include "waste/static_init.h"

#include <fmt/core.h>

#include <functional>

namespace tare {
namespace {

Sizes saved_together(const Program &program, std::span<const Finding> findings,
                     std::optional<WasteKind> kind) {
  std::vector<Finding::Claim> claims;
  for (const Finding &finding : findings) {
    if (kind.value_or(finding.kind) == finding.kind) {
      append(claims, finding.claims);
    }
  }
  Sizes total;
  for (const Finding::Claim &claim : merge_claims(program, std::move(claims))) {
    total += claim.sizes;
  }
  return total;
}

void note_what_is_missing(const Program &program, std::vector<std::string> &notes) {
  const auto any = [&](auto test) { return std::ranges::any_of(program.parts(), test); };
  if (!any([](const Part &part) { return part.profile.image.has_symbol_table; })) {
    notes.emplace_back(stripped_note);
  } else if (!any([](const Part &part) { return part.profile.debug.present; })) {
    notes.emplace_back(no_debug_info_note);
  }
}

Findings run_detectors(const Program &program, const std::function<bool(WasteKind)> &wanted,
                       Workers workers) {
  using enum WasteKind;
  std::optional<Sameness> sameness;
  std::vector<Initialiser> initialisers;
  std::optional<Graph> graph;
  KeptSections kept;
  const std::string unknown = why_liveness_is_unknown(program);
  const bool seeks_dead = wanted(DeadCode) || wanted(DeadVtable);
  auto graph_done = workers.start([&] {
    if (wanted(Exports) || (seeks_dead && unknown.empty())) {
      phase("graph", [&] { graph.emplace(program); });
    }
    if (seeks_dead && unknown.empty() && !program.linked()) {
      kept = phase("collect sections", [&] { return collect_sections(program); });
    }
  });
  if (wanted(DuplicateData) || wanted(DuplicateCode)) {
    phase("sameness", [&] { sameness.emplace(program, workers); });
  }
  if (wanted(DuplicateData) || wanted(StaticInit)) {
    initialisers = phase("initialisers", [&] { return find_initialisers(program); });
  }
  graph_done.get();
  const std::vector<std::pair<WasteKind, std::function<Findings()>>> detectors{
      {DuplicateCode, [&] { return find_duplicate_code(program, *sameness); }},
      {DeadVtable, [&] { return unknown.empty() ? find_dead_vtables(*graph, kept) : Findings(); }},
      {DeadCode, [&] { return unknown.empty() ? find_dead_code(*graph, kept) : Findings(); }},
      {Exports, [&] { return find_export_waste(*graph); }},
      {DuplicateData,
       [&] { return find_duplicate_data(program, *sameness, constructed_objects(initialisers)); }},
      {StaticInit, [&] { return find_static_init(program, initialisers); }},
      {Relocations, [&] { return find_relocation_waste(program); }},
      {Layout, [&] { return find_layout_waste(program); }},
  };
  std::vector<Findings> found(detectors.size());
  workers.for_each(detectors.size(), [&](std::size_t index, std::size_t) {
    if (const auto &[kind, detect] = detectors[index]; wanted(kind)) {
      found[index] = phase(name_of(kind), detect);
    }
  });
  Findings all;
  for (Findings &part : found) {
    std::ranges::move(part.findings, std::back_inserter(all.findings));
    append(all.notes, part.notes);
  }
  std::erase_if(all.findings, [](const Finding &finding) { return finding.saved == Sizes(); });
  if (seeks_dead && !unknown.empty()) {
    all.notes.push_back(fmt::format("Nothing is called dead: {}.", unknown));
  }
  note_what_is_missing(program, all.notes);
  return all;
}

void put_in_order(Waste &waste) {
  std::erase_if(waste.kinds, [](const KindTotal &total) { return total.findings == 0; });
  std::ranges::stable_sort(waste.kinds, std::greater(), &KindTotal::saved);
  std::ranges::stable_sort(waste.findings, [](const Finding &left, const Finding &right) {
    return std::tie(right.saved, left.kind, left.name, left.source) <
           std::tie(left.saved, right.kind, right.name, right.source);
  });
}

} // namespace

Waste find_waste(const Programs &programs, const std::vector<WasteKind> &kinds, Workers workers) {
  const auto wanted = [&](WasteKind kind) {
    return kinds.empty() || std::ranges::find(kinds, kind) != kinds.end();
  };
  Waste waste;
  waste.notes = programs.assumptions;
  waste.several_programs = programs.programs.size() > 1;
  for (std::size_t kind = 0; kind < waste_kind_names.size(); ++kind) {
    waste.kinds.push_back({static_cast<WasteKind>(kind), 0, {}});
  }
  for (const Program &program : programs.programs) {
    Findings found = run_detectors(program, wanted, workers);
    phase("totals", [&] {
      waste.saved += saved_together(program, found.findings, std::nullopt);
      for (KindTotal &total : waste.kinds) {
        total.saved += saved_together(program, found.findings, total.kind);
      }
    });
    for (Finding &finding : found.findings) {
      finding.program = &program;
      ++waste.kinds[static_cast<std::size_t>(finding.kind)].findings;
      waste.findings.push_back(std::move(finding));
    }
    for (const std::string &note : found.notes) {
      waste.notes.push_back(
          !waste.several_programs ? note : fmt::format("{}: {}", program.first_image().path, note));
    }
  }
  put_in_order(waste);
  return waste;
}

Waste find_waste(const Programs &linked, const Programs &objects,
                 const std::vector<WasteKind> &kinds, Workers workers) {
  // Without symbols, the linked file shows nothing about functions and variables.
  const bool stripped = !linked.programs.front().first_image().has_symbol_table;
  const auto from_objects = [&](WasteKind kind) {
    return kind == WasteKind::DeadCode || kind == WasteKind::DeadVtable ||
           (stripped && kind < WasteKind::DeadCode);
  };
  std::vector<WasteKind> exact_kinds;
  for (std::size_t index = 0; index < waste_kind_names.size(); ++index) {
    if (const auto kind = static_cast<WasteKind>(index);
        from_objects(kind) && (kinds.empty() || std::ranges::count(kinds, kind) != 0)) {
      exact_kinds.push_back(kind);
    }
  }
  Waste waste = find_waste(linked, kinds, workers);
  if (exact_kinds.empty()) {
    return waste;
  }
  Waste exact = find_waste(objects, exact_kinds, workers);
  const auto replaced =
      std::ranges::stable_partition(waste.findings, std::not_fn(from_objects), &Finding::kind);
  // What the other kinds add to the file's own idea of the dead bytes, they add to the exact one.
  waste.saved =
      waste.saved - saved_together(linked.programs.front(), replaced, std::nullopt) + exact.saved;
  waste.findings.erase(replaced.begin(), replaced.end());
  std::erase_if(waste.kinds, [&](const KindTotal &total) { return from_objects(total.kind); });
  std::ranges::move(exact.findings, std::back_inserter(waste.findings));
  append(waste.kinds, exact.kinds);
  std::erase_if(waste.notes, [&](const std::string &note) {
    return note == stripped_note || note.starts_with("Nothing is called dead") ||
           std::ranges::count(exact.notes, note) != 0;
  });
  append(waste.notes, exact.notes);
  put_in_order(waste);
  return waste;
}

} // namespace tare
