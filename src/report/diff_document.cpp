#include "base/sorted.h"
#include "report/diff_report.h"
#include "report/flags_report.h"

#include <fmt/format.h>

#include <set>

namespace tare {
namespace {

using enum Column::Kind;

Cell change_cell(std::uint64_t before, std::uint64_t after) {
  return {format_change(change(before, after)), after > before   ? Tone::Warning
                                                : after < before ? Tone::Good
                                                                 : Tone::Faint};
}

void add_setup(Document &page, const Comparison &comparison, bool omit_names) {
  if (comparison.options.sizes_only) {
    page.emplace_back(Paragraph{
        "The set-up was not checked, so these builds may differ in more than their source.",
        Tone::Warning});
    return;
  }
  const bool several = comparison.fairness.size() > 1;
  Grid grid{{{"setting", Text},
             {several ? "first build" : "old", Text},
             {several ? "other build" : "new", Text}},
            {}};
  std::set<std::string_view> whats;
  std::vector<std::string> varied;
  std::set<Setting> unknown;
  for (std::size_t pair = 0; pair < comparison.fairness.size(); ++pair) {
    const std::string where =
        several ? fmt::format(" in {}", code(comparison.names[pair + 1])) : "";
    for (const Mismatch &mismatch : comparison.fairness[pair].mismatches) {
      whats.insert(info_of(mismatch.setting).what);
      Grid::Row &row = grid.add({{std::string(info_of(mismatch.setting).name), Tone::Bad},
                                 mismatch.old_value,
                                 mismatch.new_value + where});
      row.notes.push_back(
          {explain_mismatch(mismatch, comparison.builds.front(), comparison.builds[pair + 1])});
      if (!omit_names) {
        row.notes.push_back({fmt::format("Evidence: {}.", mismatch.evidence), Tone::Faint});
      }
    }
    for (const Mismatch &difference : comparison.fairness[pair].varied) {
      varied.push_back(fmt::format("{} ({} → {}{})", info_of(difference.setting).name,
                                   difference.old_value, difference.new_value, where));
    }
    unknown.insert(comparison.fairness[pair].unknown.begin(),
                   comparison.fairness[pair].unknown.end());
  }
  if (grid.rows.empty()) {
    page.emplace_back(Paragraph{unknown.empty()
                                    ? "The comparison is fair: the set-up is the same."
                                    : "The comparison is fair as far as the files show.",
                                Tone::Good});
  } else {
    page.insert(
        page.end(),
        {Paragraph{"The comparison is not fair: the builds differ in more than their source.",
                   Tone::Bad},
         std::move(grid)});
    whats.insert(comparison.options.vary.begin(), comparison.options.vary.end());
    page.emplace_back(Paragraph{
        fmt::format("If that is the experiment, say so with `--vary {}`.", fmt::join(whats, ","))});
  }
  if (!varied.empty()) {
    page.emplace_back(
        Paragraph{fmt::format("Varied on purpose or as a result: {}.", fmt::join(varied, "; "))});
  }
  add_unknown(page, unknown, Tone::Faint);
}

Grid totals_grid(const Comparison &comparison) {
  Grid grid{{{"", Text}, {"old"}, {"new"}, {"change"}, {""}}, {}};
  const auto add = [&](std::string name, std::uint64_t before, std::uint64_t after) {
    const double share = before == 0 ? 0
                                     : 100 * static_cast<double>(change(before, after)) /
                                           static_cast<double>(before);
    grid.add({std::move(name),
              size_cell(before),
              size_cell(after),
              change_cell(before, after),
              {before == after || before == 0 ? "" : fmt::format("{:+.1f}%", share), Tone::Faint}});
  };
  const std::vector<Sizes> &sizes = comparison.changes.root.sizes;
  add("file", sizes.front().file, sizes.back().file);
  add("memory", sizes.front().memory, sizes.back().memory);
  if (const Totals &last = comparison.builds.back().totals; last.firmware) {
    add("flash", comparison.builds.front().totals.regions.flash, last.regions.flash);
    add("RAM", comparison.builds.front().totals.regions.ram, last.regions.ram);
  }
  return grid;
}

/// Adds a row and those inside it, leaving out what has not changed.
void add_changed(Grid &grid, const ChangeRow &row, unsigned depth, auto cells_of) {
  if (row.status == Status::Unchanged) {
    return;
  }
  std::vector<Cell> cells = cells_of(row.sizes);
  cells.push_back(name_cell(row.name, depth));
  grid.add(std::move(cells));
  for (const ChangeRow &inner : row.rows) {
    add_changed(grid, inner, depth + 1, cells_of);
  }
}

void add_pair_rows(Document &page, const Comparison &comparison) {
  const Changes &changes = comparison.changes;
  for (const Status status : {Status::Changed, Status::Added, Status::Removed}) {
    Grid grid{
        {{"old"}, {"new"}, {"file"}, {"memory"}, {views_title(comparison.options.views), Name}},
        {}};
    const auto cells_of = [](std::span<const Sizes> sizes) {
      const auto [before, after] = std::pair(sizes.front(), sizes.back());
      return std::vector{size_cell(before.file), size_cell(after.file),
                         change_cell(before.file, after.file),
                         change_cell(before.memory, after.memory)};
    };
    const StatusTotal &total = changes.by_status[static_cast<std::size_t>(status)];
    ChangeRow rest{"", "", {total.before, total.after}, Status::Mixed, {}};
    std::uint64_t hidden = total.count;
    for (const ChangeRow &row : changes.root.rows) {
      if (row.status == status) {
        add_changed(grid, row, 0, cells_of);
        rest.sizes = {rest.sizes.front() - row.sizes.front(), rest.sizes.back() - row.sizes.back()};
        --hidden;
      }
    }
    if (hidden != 0 && hidden != total.count) {
      rest.name = others_label(hidden);
      add_changed(grid, rest, 0, cells_of);
    }
    if (total.count != 0) {
      page.emplace_back(
          Heading{fmt::format("{} {}: {} in the file, {} in memory", total.count,
                              status_names[static_cast<std::size_t>(status)],
                              format_change(change(total.before.file, total.after.file)),
                              format_change(change(total.before.memory, total.after.memory)))});
      hidden != total.count ? page.emplace_back(std::move(grid))
                            : page.emplace_back(Paragraph{
                                  "All are smaller changes; `-n 0` shows them.", Tone::Faint});
    }
  }
  if (std::ranges::all_of(changes.root.rows,
                          [](const ChangeRow &row) { return row.status == Status::Unchanged; })) {
    page.emplace_back(Paragraph{"No row changed."});
  }
}

Grid builds_grid(const Comparison &comparison) {
  const std::vector<Sizes> &totals = comparison.changes.root.sizes;
  Grid builds{{{"build"}, {"file"}, {"change"}, {"memory"}, {"change"}, {"", Name}}, {}};
  for (std::size_t build = 0; build < totals.size(); ++build) {
    const bool odd = comparison.odd_one_out && comparison.odd_one_out->build == build;
    Grid::Row &row = builds.add({std::to_string(build + 1),
                                 size_cell(totals[build].file),
                                 change_cell(totals.front().file, totals[build].file),
                                 size_cell(totals[build].memory),
                                 change_cell(totals.front().memory, totals[build].memory),
                                 {comparison.names[build], odd ? Tone::Bad : Tone::Plain}});
    if (odd) {
      row.notes.push_back(
          {fmt::format("The odd one out: {}.", comparison.odd_one_out->reason), Tone::Bad});
    }
  }
  return builds;
}

void add_side_by_side(Document &page, const Comparison &comparison) {
  Grid rows;
  for (std::size_t build = 0; build < comparison.builds.size(); ++build) {
    rows.columns.push_back({std::to_string(build + 1)});
  }
  const bool by_memory = comparison.options.rows.sort == SortKey::Memory;
  rows.columns.push_back({views_title(comparison.options.views), Name});
  for (const ChangeRow &row : comparison.changes.root.rows) {
    add_changed(rows, row, 0, [&](std::span<const Sizes> sizes) {
      std::vector<Cell> cells;
      std::ranges::transform(sizes, std::back_inserter(cells), [&](Sizes each) {
        return size_cell(by_memory ? each.memory : each.file);
      });
      return cells;
    });
  }
  page.insert(page.end(), {Heading{fmt::format("Where they differ, in {} bytes",
                                               by_memory ? "memory" : "file")},
                           std::move(rows)});
}

void add_side_effects(Document &page, const Comparison &comparison, bool omit_names) {
  if (comparison.side_effects.empty()) {
    return;
  }
  page.emplace_back(Heading{comparison.names.size() > 2
                                ? "Side effects, from the first build to the last"
                                : "Side effects"});
  Grid grid{{{"", Text}, {"", Text}}, {}};
  Demangler demangler;
  for (const SideEffect &effect : comparison.side_effects) {
    std::vector<std::string> names;
    for (const std::string &name :
         first_of(effect.names, comparison.options.rows.limit == 0 ? 0 : 3)) {
      names.push_back(code(demangler.concise(name)));
    }
    Grid::Row &row = grid.add({{std::string(effect.kind.substr(0, effect.kind.find('-'))),
                                effect.kind == "hardening" ? Tone::Bad : Tone::Accent},
                               effect.summary});
    // A needed library is no label in any view, so no filter excludes it.
    if (!names.empty() && (!omit_names || effect.kind.starts_with("libraries"))) {
      row.notes.push_back({fmt::format("{}{}", fmt::join(names, ", "),
                                       names.size() < effect.names.size() ? ", …" : ""),
                           Tone::Faint});
    }
  }
  page.emplace_back(std::move(grid));
}

} // namespace

DiffPassages diff_passages(const DiffResult &result, bool omit_names) {
  const Comparison &comparison = result.comparison;
  DiffPassages passages;
  add_setup(passages.setup, comparison, omit_names);
  passages.totals =
      comparison.names.size() == 2 ? totals_grid(comparison) : builds_grid(comparison);
  add_side_effects(passages.side_effects, comparison, omit_names);
  if (!result.usage.budgets.empty()) {
    passages.gates.emplace_back(Heading{"Budgets"});
    add_usage(passages.gates, result.usage);
  }
  for (const std::string &failure : result.failures) {
    passages.gates.emplace_back(Paragraph{fmt::format("Failed: {}.", failure), Tone::Bad});
  }
  return passages;
}

Document diff_document(const DiffResult &result) {
  const Comparison &comparison = result.comparison;
  const bool pair = comparison.names.size() == 2;
  const DiffPassages passages = diff_passages(result);
  Document page{Heading{
      pair ? fmt::format("{} → {}", code(comparison.names.front()), code(comparison.names.back()))
           : count_of(comparison.names.size(), "build")}};
  append(page, passages.setup);
  page.emplace_back(passages.totals);
  pair ? add_pair_rows(page, comparison) : add_side_by_side(page, comparison);
  append(page, passages.side_effects);
  append(page, passages.gates);
  return page;
}

} // namespace tare
