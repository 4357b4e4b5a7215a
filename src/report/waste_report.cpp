#include "report/waste_report.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace tare {
namespace {

std::vector<std::string_view> units_of(const Finding &finding) {
  std::vector<std::string_view> units;
  std::set<const Unit *> seen{nullptr};
  for (const NodeId node : finding.nodes) {
    if (const Unit *unit = finding.program->unit(node); seen.insert(unit).second) {
      units.push_back(unit->name);
    }
  }
  return units;
}

std::vector<std::string_view> symbols_of(const Finding &finding) {
  std::vector<std::string_view> symbols;
  for (const NodeId node : finding.nodes) {
    if (const std::string_view name = finding.program->name(node); !name.empty()) {
      symbols.push_back(name);
    }
  }
  return symbols;
}

std::string_view certainty_of(const Finding &finding) {
  return finding.exact ? "exact" : "estimate";
}

Document waste_document(const Waste &waste, std::size_t limit) {
  using enum Column::Kind;
  Document page;
  if (waste.findings.empty()) {
    page.emplace_back(Paragraph{"No waste was found.", Tone::Good});
  } else {
    page.emplace_back(
        Heading{fmt::format("Up to {} of the file and {} of memory could go",
                            format_size(waste.saved.file), format_size(waste.saved.memory))});
    Grid kinds{{{"file"}, {"memory"}, {"", Bar}, {"findings"}, {"kind", Text}}, {}};
    for (const KindTotal &total : waste.kinds) {
      kinds.add({size_cell(total.saved.file), size_cell(total.saved.memory),
                 bar(total.saved.file, waste.saved.file), std::to_string(total.findings),
                 std::string(name_of(total.kind))});
    }
    page.emplace_back(std::move(kinds));

    Grid findings{{{"file"}, {"memory"}, {"kind", Text}, {"what", Name}}, {}};
    Demangler demangler;
    std::map<std::string_view, std::size_t> first_with_remedy;
    findings.columns.insert(findings.columns.begin(), {"#"});
    for (const Finding &finding : first_of(waste.findings, limit)) {
      const std::size_t rank = findings.rows.size() + 1;
      const std::size_t first = first_with_remedy.try_emplace(finding.remedy, rank).first->second;
      findings
          .add({{std::to_string(rank), Tone::Faint},
                saving_cell(finding.saved.file, finding.exact),
                saving_cell(finding.saved.memory, finding.exact),
                {std::string(name_of(finding.kind)), Tone::Accent},
                {demangler.demangle(finding.name), Tone::Strong}})
          .notes = {{describe_finding(finding, waste), Tone::Faint},
                    {first == rank ? finding.remedy : fmt::format("Remedy as for {}.", first),
                     first == rank ? Tone::Plain : Tone::Faint}};
    }
    const std::size_t hidden = waste.findings.size() - findings.rows.size();
    page.emplace_back(std::move(findings));
    page.emplace_back(Paragraph{
        fmt::format(
            "A ~ marks an estimate. Findings may overlap; the total counts each byte once.{}",
            hidden == 0 ? "" : fmt::format(" `-n 0` shows {} more.", hidden)),
        Tone::Faint});
  }
  for (const std::string &note : waste.notes) {
    page.emplace_back(Paragraph{note});
  }
  return page;
}

void write_finding(Json &out, const Finding &finding, std::size_t limit, Demangler &demangler) {
  out.text("kind", name_of(finding.kind));
  out.text("name", demangler.demangle(finding.name));
  out.number("count", finding.count);
  out.sizes(finding.saved);
  out.text("certainty", certainty_of(finding));
  write_source(out, finding.source);
  out.texts("symbols", first_of(symbols_of(finding), limit));
  out.texts("units", first_of(units_of(finding), limit));
  out.text("detail", finding.detail);
  out.text("remedy", finding.remedy);
  out.text("input", finding.program->first_image().path);
  if (!finding.kept_by.empty()) {
    out.text("kept_by", finding.kept_by);
  }
  if (!finding.sections.empty()) {
    out.objects("sections", first_of(finding.sections, limit), [&](const auto &removed) {
      const auto &[image, id] = removed;
      out.text("input", image->display_name());
      out.text("name", image->sections[id].name);
      out.number("bytes", image->sections[id].size);
    });
  }
  for (const Figure &figure : finding.figures) {
    out.number(figure.name, figure.value);
  }
}

} // namespace

std::string describe_finding(const Finding &finding, const Waste &waste) {
  std::string text = waste.several_programs ? code(finding.program->first_image().path) + ": " : "";
  text += finding.detail;
  if (!finding.source.file.empty()) {
    text += fmt::format("; at {}", code(format_source(finding.source)));
  }
  const std::vector<std::string_view> units =
      finding.name.starts_with('[') ? std::vector<std::string_view>() : units_of(finding);
  constexpr std::size_t named = 3;
  for (std::size_t index = 0; index < std::min(named, units.size()); ++index) {
    text += fmt::format("{} {}", index == 0 ? "; in" : ",",
                        code(units[index].substr(units[index].rfind('/') + 1)));
  }
  return units.size() > named ? fmt::format("{} and {} more", text, units.size() - named) : text;
}

void write_source(Json &json, SourceLocation source) {
  if (source.file.empty()) {
    json.null("source");
    return;
  }
  json.object("source", [&] {
    json.text("file", source.file);
    json.number("line", source.line);
  });
}

void write_waste_totals(Json &out, const Waste &waste) {
  out.sizes(waste.saved);
  out.number("finding_count", waste.findings.size());
  out.objects("kinds", waste.kinds, [&](const KindTotal &total) {
    out.text("kind", name_of(total.kind));
    out.number("count", total.findings);
    out.sizes(total.saved);
  });
}

Cell saving_cell(std::uint64_t bytes, bool exact) {
  return exact || bytes == 0 ? size_cell(bytes) : Cell("~" + format_size(bytes));
}

std::string format_source(SourceLocation source) {
  return source.line == 0 ? std::string(source.file)
                          : fmt::format("{}:{}", source.file, source.line);
}

Report waste_report(const Waste &waste, std::size_t limit) {
  const auto json = [&waste, limit](Json &out) {
    write_waste_totals(out, waste);
    Demangler demangler;
    out.objects("findings", first_of(waste.findings, limit),
                [&](const Finding &finding) { write_finding(out, finding, limit, demangler); });
    out.texts("notes", waste.notes);
  };
  const auto csv = [&waste, limit](Csv &out) {
    out.header({"kind", "name", "count", "file_bytes", "memory_bytes", "certainty", "source",
                "detail", "remedy", "input"});
    Demangler demangler;
    for (const Finding &finding : first_of(waste.findings, limit)) {
      out.text(name_of(finding.kind))
          .text(demangler.demangle(finding.name))
          .number(finding.count)
          .sizes(finding.saved);
      out.text(certainty_of(finding))
          .text(format_source(finding.source))
          .text(finding.detail)
          .text(finding.remedy);
      out.text(finding.program->first_image().path).end_row();
    }
  };
  return {[&waste, limit] { return waste_document(waste, limit); }, json, csv};
}

} // namespace tare
