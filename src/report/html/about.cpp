// The parts of a page's data that are words and settings, and so are JSON.
#include "report/html/page.h"
#include "report/overview_report.h"
#include "report/printable.h"

namespace tare {
namespace {

struct ElementWriter {
  Json &json;

  void words(std::string_view text, Tone tone) const {
    static constexpr std::array tones{"plain", "faint",   "strong", "accent",
                                      "good",  "warning", "bad"};
    json.text("text", printable(text));
    json.text("tone", tones[static_cast<std::size_t>(tone)]);
  }

  void operator()(const Heading &heading) const {
    json.text("type", "heading");
    words(heading.text, Tone::Plain);
  }

  void operator()(const Paragraph &paragraph) const {
    json.text("type", "paragraph");
    words(paragraph.text, paragraph.tone);
  }

  void operator()(const Listing &listing) const {
    json.text("type", "listing");
    write_printable(json, "lines", listing.lines);
  }

  void operator()(const Grid &grid) const {
    static constexpr std::array kinds{"number", "text", "name", "bar"};
    json.text("type", "grid");
    json.objects("columns", grid.columns, [&](const Column &column) {
      json.text("title", column.title);
      json.text("kind", kinds[static_cast<std::size_t>(column.kind)]);
    });
    json.objects("rows", grid.rows, [&](const Grid::Row &row) {
      json.objects("cells", row.cells, [&](const Cell &cell) { words(cell.text, cell.tone); });
      json.objects("notes", row.notes, [&](const Paragraph &note) { words(note.text, note.tone); });
    });
  }
};

} // namespace

void write_start(Json &json, const PageOptions &options) {
  json.object("start", [&] {
    json.texts("by", names_of(options.by));
    json.text("measure", options.sort == SortKey::File     ? "file"
                         : options.sort == SortKey::Memory ? "memory"
                                                           : "");
    options.rows ? json.number("rows", *options.rows) : json.null("rows");
    json.text("tab", options.findings_first ? "findings" : "map");
  });
  json.object("meanings", [&] {
    for (auto content = std::uint8_t{0}; content <= static_cast<std::uint8_t>(Content::Unknown);
         ++content) {
      const std::string_view kind = content_name(static_cast<Content>(content));
      json.text(kind, meaning_of(kind));
    }
  });
}

void write_document(Json &json, std::string_view key, const Document &document) {
  json.objects(key, document,
               [&](const auto &element) { std::visit(ElementWriter{json}, element); });
}

void write_printable(Json &json, std::string_view key, std::span<const std::string> texts) {
  std::vector<std::string> safe;
  std::ranges::transform(texts, std::back_inserter(safe), printable);
  json.texts(key, safe);
}

} // namespace tare
