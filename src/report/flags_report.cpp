#include "report/flags_report.h"

#include "base/sorted.h"
#include "base/units.h"

#include <fmt/format.h>

namespace tare {
namespace {

struct Line {
  Setting setting;
  std::vector<Variant> variants;
};

std::vector<Line> lines_of(const Setup &setup) {
  std::vector<Line> lines;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    if (auto variants = variants_of(setup, static_cast<Setting>(index)); !variants.empty()) {
      lines.push_back({static_cast<Setting>(index), std::move(variants)});
    }
  }
  return lines;
}

std::string_view certainty_of(const Fact &fact) {
  return certainty_names[static_cast<std::size_t>(fact.certainty)];
}

Paragraph describe_odd_units(Setting setting, const Variant &variant, const Variant &usual) {
  // C has another standard than C++, and no exceptions, without that being odd.
  if (variant.language != usual.language &&
      (setting == Setting::Standard || setting == Setting::Exceptions)) {
    return {fmt::format("{} in {} of {}", spell(variant.fact),
                        count_of(variant.units.size(), "unit"),
                        language_names[static_cast<std::size_t>(variant.language)]),
            Tone::Faint};
  }
  std::vector<std::string> parts;
  for (const bool added : is_list(setting) ? std::vector{true, false} : std::vector<bool>()) {
    const std::string words =
        own_words((added ? variant : usual).fact.value, (added ? usual : variant).fact.value);
    if (words != "none") {
      parts.push_back(fmt::format("{} {}", added ? "with" : "without", words));
    }
  }
  std::vector<std::string> names;
  for (const std::string_view unit : first_of(variant.units, 3)) {
    names.push_back(code(unit));
  }
  return {fmt::format("but {} in {}: {}{}",
                      parts.empty() ? spell(variant.fact)
                                    : fmt::format("{}", fmt::join(parts, " and ")),
                      count_of(variant.units.size(), "unit"), fmt::join(names, ", "),
                      variant.units.size() > names.size() ? ", …" : ""),
          Tone::Warning};
}

Document flags_document(const Setup &setup, std::size_t limit) {
  using enum Column::Kind;
  Grid grid{{{"setting", Text}, {"how known", Text}, {"value", Text}}, {}};
  std::set<Setting> unknown;
  for (const auto &[setting, variants] : lines_of(setup)) {
    const Fact &fact = variants.front().fact;
    if (!fact.known()) {
      unknown.insert(setting);
      continue;
    }
    const std::string share =
        variants.size() > 1 ? fmt::format(" in {}", count_of(variants.front().units.size(), "unit"))
                            : "";
    Grid::Row &row = grid.add(
        {std::string(info_of(setting).name),
         {std::string(certainty_of(fact)), Tone::Faint},
         (setting == Setting::DebugLevel && fact.value == "none" ? "-g" : spell(fact)) + share +
             (fact.certainty == Certainty::Inferred ? fmt::format(" ({})", fact.evidence) : "")});
    const auto odd = first_of(variants, limit == 0 ? 0 : 4).subspan(1);
    for (const Variant &variant : odd) {
      row.notes.push_back(describe_odd_units(setting, variant, variants.front()));
    }
    if (odd.size() + 1 < variants.size()) {
      row.notes.push_back({fmt::format("and {}; `-n 0` shows all",
                                       count_of(variants.size() - odd.size() - 1, "more value")),
                           Tone::Faint});
    }
  }
  if (!setup.libraries.empty()) {
    grid.add({{"libraries"},
              {"recorded", Tone::Faint},
              fmt::format("{}", fmt::join(setup.libraries, ", "))});
  }
  Document page{std::move(grid)};
  add_unknown(page, unknown, Tone::Warning);
  return page;
}

void write_fact(Json &out, const Variant &variant, std::size_t limit) {
  variant.fact.known() ? out.text("value", spell(variant.fact)) : out.null("value");
  out.text("certainty", certainty_of(variant.fact));
  out.text("evidence", variant.fact.evidence);
  out.number("unit_count", variant.units.size());
  out.texts("units", first_of(variant.units, limit));
}

} // namespace

void add_unknown(Document &page, const std::set<Setting> &unknown, Tone tone) {
  std::map<std::string_view, std::vector<std::string_view>> by_hint;
  for (const Setting setting : unknown) {
    by_hint[info_of(setting).hint].push_back(info_of(setting).name);
  }
  for (const auto &[hint, names] : by_hint) {
    page.emplace_back(Paragraph{fmt::format("Unknown: {}.{}", fmt::join(names, ", "),
                                            hint.empty() ? "" : fmt::format(" To know: {}.", hint)),
                                tone});
  }
}

Report flags_report(const Setup &setup, std::size_t limit) {
  const auto json = [&setup, limit](Json &out) {
    out.objects("facts", lines_of(setup), [&](const Line &line) {
      out.text("name", info_of(line.setting).name);
      out.text("what", info_of(line.setting).what);
      write_fact(out, line.variants.front(), limit);
      if (!line.variants.front().fact.definite()) {
        out.text("hint", info_of(line.setting).hint);
      }
      out.objects("others", std::span(line.variants).subspan(1),
                  [&](const Variant &variant) { write_fact(out, variant, limit); });
    });
    out.texts("libraries", setup.libraries);
  };
  const auto csv = [&setup](Csv &out) {
    out.header({"name", "what", "value", "certainty", "evidence", "unit_count"});
    for (const auto &[setting, variants] : lines_of(setup)) {
      for (const Variant &variant : variants) {
        out.text(info_of(setting).name)
            .text(info_of(setting).what)
            .text(spell(variant.fact))
            .text(certainty_of(variant.fact));
        out.text(variant.fact.evidence).number(variant.units.size()).end_row();
      }
    }
  };
  return {[&setup, limit] { return flags_document(setup, limit); }, json, csv};
}

} // namespace tare
