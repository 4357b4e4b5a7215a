#include "source/fix/report.h"

#include "base/sorted.h"
#include "base/units.h"
#include "report/product_fields.h"
#include "report/test_verdict.h"
#include "report/waste_report.h"
#include "source/fix/entries.h"

namespace tare::fix {
namespace {

void add_entries(Document &page, const std::string &title, const std::vector<Entry> &entries,
                 std::size_t limit) {
  if (entries.empty()) {
    return;
  }
  using enum Column::Kind;
  const bool are_fixed = !entries.front().remedy.empty();
  Grid grid{{{"wasted"}, {"copies"}, {"", Name}, {"", Name}}, {}};
  if (are_fixed) {
    grid.columns.push_back({"", Text});
  }
  const std::span<const Entry> shown = first_of(entries, limit);
  for (const Entry &entry : shown) {
    Grid::Row &row = grid.add({saving_cell(entry.cost.bytes, !entry.is_estimate),
                               std::to_string(entry.cost.copies),
                               entry.name,
                               {format_source({entry.file, entry.line}), Tone::Faint}});
    // A run of rows with one reason has it once, at its end.
    if (are_fixed) {
      row.cells.emplace_back(entry.detail);
    } else if (&entry == &shown.back() || (&entry)[1].detail != entry.detail) {
      row.notes.push_back({entry.detail, Tone::Faint});
    }
  }
  page.insert(page.end(), {Heading{shown.size() == entries.size()
                                       ? title
                                       : fmt::format("{}: {} of {}; -n 0 shows all", title,
                                                     shown.size(), entries.size())},
                           grid});
}

void add_outcome(Document &page, const Fixed &result) {
  page.emplace_back(Paragraph{
      fmt::format("{} loads {} less with one copy of {}.", code(result.target),
                  format_size(result.bare_before.loaded_bytes - result.bare_after.loaded_bytes),
                  count_of(result.fixed.size(), "header object")),
      Tone::Strong});
  Grid sizes{{{"file"}, {"loaded"}, {"memory"}, {"stripped, in bytes", Column::Kind::Text}}, {}};
  for (const auto &[size, name] :
       {std::pair(result.bare_before, "before"), std::pair(result.bare_after, "after")}) {
    sizes.add({std::to_string(size.sizes.file),
               std::to_string(size.loaded_bytes),
               std::to_string(size.sizes.memory),
               {name}});
  }
  page.insert(page.end(), {sizes, test_verdict(result.tested, result.doubts)});
  for (const auto &[header, standard] : result.required_standards) {
    page.emplace_back(
        Paragraph{fmt::format("With the patch, {} needs {} or later.", code(header), standard),
                  Tone::Accent});
  }
  const std::string files = count_of(result.files.size(), "file");
  if (result.applied) {
    page.emplace_back(Paragraph{fmt::format(
        "Changed {}, as {} shows. Build again to get the saving.", files, code(result.patch))});
    return;
  }
  const bool is_here = result.base == fs::current_path();
  page.emplace_back(Paragraph{fmt::format("The patch changes {}. Apply it with:", files)});
  page.emplace_back(Listing{{is_here ? "git apply " + shell_word(result.patch)
                                     : shell_line({"git", "-C", short_path(result.base), "apply",
                                                   fs::absolute(result.patch)})}});
}

Document document_of(const Fixed &result, std::size_t limit) {
  Document page;
  if (result.fixed.empty()) {
    page.emplace_back(Paragraph{
        fmt::format(result.skipped.empty()
                        ? fmt::runtime("{} has no duplicated header constants.")
                        : fmt::runtime("Nothing in {} can be fixed with a proof and a saving."),
                    code(result.target)),
        Tone::Strong});
  } else {
    add_outcome(page, result);
  }
  add_entries(page, "Fixed", result.fixed, limit);
  add_entries(page, "Skipped", result.skipped, limit);
  for (const auto &[header, bytes] : result.gain_if_private) {
    page.emplace_back(Paragraph{
        fmt::format("If no code outside the library includes {}, {} may save about {} more.",
                    code(header), code("--private " + shell_word(header)), format_size(bytes)),
        Tone::Accent});
  }
  if (result.untried != 0) {
    page.emplace_back(
        Paragraph{fmt::format("Built {}; a longer `--time-limit` would compare {} more.",
                              count_of(result.tried, "variant"), result.untried),
                  Tone::Faint});
  }
  return page;
}

void write_json(const Fixed &result, Json &out) {
  for (const auto &[key, sizes, bare] : {std::tuple("before", result.before, result.bare_before),
                                         std::tuple("after", result.after, result.bare_after)}) {
    write_built_size(out, key, BuiltSize{sizes, bare.loaded_bytes},
                     [&, &stripped = bare] { out.number("stripped_bytes", stripped.sizes.file); });
  }
  write_test_verdict(out, result.tested, result.doubts);
  write_entries(out, "fixed", result.fixed);
  write_entries(out, "skipped", result.skipped);
  out.objects("gain_if_private", result.gain_if_private, [&](const auto &entry) {
    out.text("header", entry.first);
    out.number("estimated_bytes", entry.second);
  });
  out.objects("required_standards", result.required_standards, [&](const auto &entry) {
    out.text("header", entry.first);
    out.text("standard", entry.second);
  });
  out.text("patch", result.patch);
  out.text("patch_base", short_path(result.base));
  out.texts("files", result.files);
  out.flag("applied", result.applied);
  out.number("unit_count", result.units);
  out.number("units_parsed", result.parsed);
  out.number("variants_tried", result.tried);
  out.number("variants_untried", result.untried);
}

} // namespace

Report report_of(const Fixed &result, std::size_t limit) {
  return {[&result, limit] { return document_of(result, limit); },
          [&result](Json &out) { write_json(result, out); },
          [&result](Csv &out) { write_entries(out, {&result.fixed, &result.skipped}); }};
}

} // namespace tare::fix
