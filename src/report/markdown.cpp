// Writes a document as GitHub-flavoured Markdown, in which no name can become markup or a link.
#include "report/document.h"
#include "report/printable.h"

#include <fmt/core.h>

namespace tare {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      result += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
    } else {
      // GitHub makes a link of a bare address.
      const bool links =
          (letter == '/' && result.ends_with(':')) || (letter == '.' && result.ends_with("www"));
      const bool marks = std::string_view("\\`*_[]|#@~$!").find(letter) != std::string_view::npos;
      result.append(links || marks ? "\\" : "").push_back(letter);
    }
  }
  return result;
}

std::string code_span(std::string_view text, bool in_table) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) {
    fence += '`';
  }
  std::string body;
  for (const char letter : text) {
    // A table is split at its bars before code is looked for.
    body.append(letter == '|' && in_table ? "\\" : "").push_back(letter);
  }
  return text.empty() ? ""
                      : fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", body);
}

std::string prose(std::string_view raw, bool in_table) {
  const std::string safe = printable(raw);
  std::string result;
  for (std::string_view text = safe; !text.empty();) {
    const std::size_t open = text.find('`');
    const std::size_t close = open == std::string_view::npos ? open : text.find('`', open + 1);
    if (close == std::string_view::npos) {
      return result + escaped(text);
    }
    // Two spans that touch would read as one longer fence.
    result += open == 0 && result.ends_with('`') ? " " : escaped(text.substr(0, open));
    result += code_span(text.substr(open + 1, close - open - 1), in_table);
    text.remove_prefix(close + 1);
  }
  return result;
}

std::string cell_text(const Cell &cell, Column::Kind kind) {
  std::string text;
  for (unsigned level = 0; level < cell.depth; ++level) {
    text += "&emsp;";
  }
  const std::string body =
      kind == Column::Kind::Name ? code_span(printable(cell.text), true) : prose(cell.text, true);
  return text + (cell.tone == Tone::Strong && !body.empty() ? fmt::format("**{}**", body) : body);
}

struct Markdown {
  std::string operator()(const Heading &heading) const {
    return fmt::format("### {}\n", prose(heading.text, false));
  }

  std::string operator()(const Paragraph &paragraph) const {
    const bool loud = paragraph.tone == Tone::Strong || paragraph.tone == Tone::Bad;
    return fmt::format("{0}{1}{0}\n", loud ? "**" : "", prose(paragraph.text, false));
  }

  std::string operator()(const Listing &listing) const {
    std::string text;
    for (const std::string &line : listing.lines) {
      text += fmt::format("    {}\n", printable(line));
    }
    return text;
  }

  std::string operator()(const Grid &grid) const {
    std::string text;
    const auto add_line = [&](auto cell) {
      for (std::size_t index = 0; index < grid.columns.size(); ++index) {
        text +=
            grid.columns[index].kind == Column::Kind::Bar ? "" : fmt::format("| {} ", cell(index));
      }
      text += "|\n";
    };
    add_line([&](std::size_t index) { return prose(grid.columns[index].title, true); });
    add_line([&](std::size_t index) {
      return grid.columns[index].kind == Column::Kind::Number ? "--:" : ":--";
    });
    for (const Grid::Row &row : grid.rows) {
      add_line([&](std::size_t index) {
        std::string cell = cell_text(row.cells[index], grid.columns[index].kind);
        for (const Paragraph &note :
             index + 1 == grid.columns.size() ? row.notes : std::vector<Paragraph>()) {
          cell += "<br>" + prose(note.text, true);
        }
        return cell;
      });
    }
    return text;
  }
};

} // namespace

std::string to_markdown(const Document &document) {
  std::string text;
  for (const auto &element : document) {
    text.append(text.empty() ? "" : "\n").append(std::visit(Markdown(), element));
  }
  return text;
}

} // namespace tare
