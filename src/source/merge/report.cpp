#include "source/merge/report.h"

#include "base/sorted.h"
#include "base/units.h"
#include "report/product_fields.h"
#include "report/test_verdict.h"

#include <fmt/format.h>

namespace tare::merge {
namespace {

using enum Column::Kind;

Document document_of(const Merged &result, std::size_t limit) {
  Document page;
  page.emplace_back(Paragraph{
      fmt::format(
          "{} holds {} and {} in {}.{}", code(result.output), count_of(result.units.size(), "unit"),
          count_of(result.headers, "header"), count_of(result.lines, "line"),
          result.header.empty() ? ""
                                : fmt::format(" Its public header is {}.", code(result.header))),
      Tone::Strong});
  page.emplace_back(
      Paragraph{fmt::format("Every declaration in it has the tokens and bindings that it had. {} "
                            "became static, and {} went as unused.",
                            count_of(result.made_static.size(), "symbol"), result.removed.size())});
  page.emplace_back(test_verdict(result.tested, result.doubts));
  page.emplace_back(Listing{{result.command}});
  Grid sizes{{{"file"}, {"loaded"}, {"stripped, in bytes", Text}}, {}};
  const auto add = [&](const BuiltSize &measure, const char *name) {
    sizes.add({std::to_string(measure.sizes.file), std::to_string(measure.loaded_bytes), {name}});
  };
  add(result.separate, "separate units");
  add(result.merged, "merged");
  if (result.with_lto) {
    add(*result.with_lto, "separate units with LTO and --gc-sections");
  }
  page.emplace_back(std::move(sizes));
  if (!result.conflicts.empty()) {
    page.emplace_back(Heading{"Conflicting declarations, which are often bugs"});
    for (const Conflict &conflict : result.conflicts) {
      page.emplace_back(Paragraph{fmt::format("{} is declared one way at {}, as {} reads it, and "
                                              "another at {}. Each unit keeps its own.",
                                              code(conflict.name), code(conflict.declared),
                                              code(conflict.unit), code(conflict.other)),
                                  Tone::Warning});
    }
  }
  if (!result.renamed.empty()) {
    Grid grid{{{"was", Name}, {"is", Name}, {"", Text}, {"", Name}}, {}};
    for (const Rename &rename : first_of(result.renamed, limit)) {
      grid.add({rename.from, rename.to, {rename.kind, Tone::Faint}, {rename.source, Tone::Faint}});
    }
    page.insert(page.end(), {Heading{grid.rows.size() == result.renamed.size()
                                         ? "Renamed"
                                         : fmt::format("Renamed: {} of {}", grid.rows.size(),
                                                       result.renamed.size())},
                             grid});
  }
  if (!result.left_out.empty()) {
    Words sources;
    std::ranges::transform(result.left_out, std::back_inserter(sources), code);
    page.emplace_back(Paragraph{fmt::format("Linked as before: {}.", fmt::join(sources, ", "))});
  }
  for (const auto &[source, reason] : result.isolation_reasons) {
    page.emplace_back(Paragraph{fmt::format("{} is not merged: {}.", code(source), reason)});
  }
  if (!result.ignored_warnings.empty()) {
    page.emplace_back(
        Paragraph{fmt::format("Seeing all units at once, the compiler has new warnings, which the "
                              "file turns off at its top: `-W{}`.",
                              fmt::join(result.ignored_warnings, "`, `-W")),
                  Tone::Warning});
  }
  return page;
}

void write_json(const Merged &result, Json &out) {
  out.text("output", result.output);
  write_build_flags(out, result.flags.compile, result.flags.link);
  out.text("command", result.command);
  write_test_verdict(out, result.tested, result.doubts);
  out.texts("units", result.units);
  out.texts("left_out", result.left_out);
  out.objects("isolated", result.isolation_reasons, [&](const auto &entry) {
    out.text("source", entry.first);
    out.text("reason", entry.second);
  });
  out.objects("renamed", result.renamed, [&](const Rename &rename) {
    out.text("from", rename.from);
    out.text("to", rename.to);
    out.text("kind", rename.kind);
    out.text("source", rename.source);
  });
  out.texts("made_static", result.made_static);
  out.texts("removed", result.removed);
  out.objects("conflicts", result.conflicts, [&](const Conflict &conflict) {
    out.text("name", conflict.name);
    out.texts("sources", Words{conflict.declared, conflict.other});
    out.text("unit", conflict.unit);
  });
  out.texts("ignored_warnings", result.ignored_warnings);
  write_built_size(out, "separate", result.separate);
  write_built_size(out, "merged", result.merged);
  write_built_size(out, "lto", result.with_lto);
  out.number("header_count", result.headers);
  out.number("header_variants", result.variants);
  out.real("own_cpu_seconds", result.own_cpu_seconds);
}

} // namespace

Report report_of(const Merged &result, std::size_t limit) {
  const auto csv = [&result](Csv &out) {
    out.header({"from", "to", "kind", "source"});
    for (const Rename &rename : result.renamed) {
      out.text(rename.from).text(rename.to).text(rename.kind).text(rename.source).end_row();
    }
  };
  return {[&result, limit] { return document_of(result, limit); },
          [&result](Json &out) { write_json(result, out); }, csv};
}

} // namespace tare::merge
