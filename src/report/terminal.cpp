// Lays a document out in aligned columns.
#include "report/document.h"
#include "report/printable.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace tare {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_name = 24;

class Terminal {
public:
  explicit Terminal(const TextStyle &style) : style_(style) {}

  void operator()(const Heading &heading) {
    separate();
    put(printable(heading.text), Tone::Strong);
    out_ += '\n';
    after_heading_ = true;
  }

  void operator()(const Paragraph &paragraph) {
    if (!std::exchange(after_paragraph_, false)) {
      separate();
    }
    wrap(paragraph, 0);
    after_paragraph_ = true;
  }

  void operator()(const Grid &grid) {
    separate();
    std::vector<std::size_t> widths;
    Grid::Row titles;
    bool has_titles = false;
    for (const Column &column : grid.columns) {
      titles.cells.emplace_back(column.title, Tone::Faint);
      widths.push_back(column.title.size());
      has_titles = has_titles || !column.title.empty();
    }
    for (const Grid::Row &row : grid.rows) {
      for (std::size_t index = 0; index + 1 < widths.size(); ++index) {
        widths[index] = std::max(widths[index], display_width(printable(row.cells[index].text)));
      }
    }
    if (has_titles) {
      put_row(grid, titles, widths);
    }
    for (const Grid::Row &row : grid.rows) {
      put_row(grid, row, widths);
    }
  }

  void operator()(const Listing &listing) {
    separate();
    for (const std::string &line : listing.lines) {
      put(printable(line), line.starts_with('#') ? Tone::Faint : Tone::Plain);
      out_ += '\n';
    }
  }

  std::string take() { return std::move(out_); }

private:
  void separate() {
    out_ += out_.empty() || std::exchange(after_heading_, false) ? "" : "\n";
    after_paragraph_ = false;
  }

  void put(std::string_view text, Tone tone) {
    static constexpr std::array codes{"", "2", "1", "36", "32", "33", "1;31"};
    if (style_.colour && tone != Tone::Plain && !text.empty()) {
      out_ += fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], text);
    } else {
      out_ += text;
    }
  }

  /// Breaks lines between words, but not inside code, which is there to be copied.
  void wrap(const Paragraph &paragraph, std::size_t indent) {
    const std::string text = printable(paragraph.text);
    const std::size_t room = std::max(style_.width, indent + 40) - indent;
    std::string line;
    const auto flush = [&] {
      out_.append(indent, ' ');
      put(std::exchange(line, {}), paragraph.tone);
      out_ += '\n';
    };
    bool in_code = false;
    for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
      in_code = in_code != (at < text.size() && text[at] == '`');
      if (at == text.size() || (text[at] == ' ' && !in_code)) {
        const std::string_view word = std::string_view(text).substr(start, at - start);
        if (!line.empty() && display_width(line) + 1 + display_width(word) > room) {
          flush();
        }
        line.append(line.empty() ? "" : " ").append(word);
        start = at + 1;
      }
    }
    flush();
  }

  void put_row(const Grid &grid, const Grid::Row &row, const std::vector<std::size_t> &widths) {
    std::size_t used = 0;
    std::size_t indent = 0;
    for (std::size_t index = 0; index < widths.size(); ++index) {
      const Cell &cell = row.cells[index];
      const Column::Kind kind = grid.columns[index].kind;
      std::string text = printable(cell.text);
      const bool last = index + 1 == widths.size();
      const std::size_t lead = gap + (gap * cell.depth);
      if (last && kind == Column::Kind::Name && style_.shorten_names) {
        text = shorten(std::move(text),
                       std::max(style_.width, used + lead + narrowest_name) - used - lead);
      }
      const std::size_t fill = widths[index] - std::min(widths[index], display_width(text));
      out_.append(lead + (kind == Column::Kind::Number ? fill : 0), ' ');
      put(text, cell.tone);
      out_.append(kind == Column::Kind::Number || last ? 0 : fill, ' ');
      // Notes start under the first words, past the numbers.
      indent = indent == 0 && kind != Column::Kind::Number ? used + gap : indent;
      used += gap + widths[index];
    }
    out_.erase(out_.find_last_not_of(' ') + 1);
    out_ += '\n';
    // Where all columns are words, the first ones name the row, and notes go under the last.
    const std::size_t last_column = used - widths.back();
    indent = indent == gap && last_column < style_.width / 2 ? last_column : indent;
    for (const Paragraph &note : row.notes) {
      wrap(note, indent);
    }
  }

  const TextStyle &style_;
  std::string out_;
  bool after_heading_ = false;
  bool after_paragraph_ = false;
};

} // namespace

std::string to_text(const Document &document, const TextStyle &style) {
  Terminal terminal(style);
  for (const auto &element : document) {
    std::visit(terminal, element);
  }
  return terminal.take();
}

} // namespace tare
