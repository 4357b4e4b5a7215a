// A report for people, which is then laid out for a terminal or as Markdown.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tare {

enum class Tone : std::uint8_t { Plain, Faint, Strong, Accent, Good, Warning, Bad };

/// Any text may come from a binary. The renderers make it safe.
struct Cell {
  std::string text;
  Tone tone = Tone::Plain;
  unsigned depth = 0; ///< How far it is nested.
  Cell(std::string content = {}, Tone how = Tone::Plain, unsigned nesting = 0)
      : text(std::move(content)), tone(how), depth(nesting) {}
};

struct Column {
  enum class Kind : std::uint8_t {
    Number,
    Text,
    Name, ///< Shortened to fit a terminal, and code in Markdown.
    Bar,  ///< Left out of Markdown.
  };
  std::string title;
  Kind kind = Kind::Number;
};

/// Prose, in which `backticks` mark code.
struct Paragraph {
  std::string text;
  Tone tone = Tone::Plain;
};

struct Grid {
  struct Row {
    std::vector<Cell> cells;
    std::vector<Paragraph> notes; ///< Shown under it.
  };
  std::vector<Column> columns;
  std::vector<Row> rows;

  Row &add(std::vector<Cell> cells) { return rows.emplace_back(Row{std::move(cells), {}}); }
};

struct Heading {
  std::string text;
};

/// Lines that are there to be copied, so they are never wrapped.
struct Listing {
  std::vector<std::string> lines;
};

using Document = std::vector<std::variant<Heading, Paragraph, Grid, Listing>>;

/// A bar that is as long as `part`'s share of `whole`.
Cell bar(std::uint64_t part, std::uint64_t whole);
Cell percentage(std::uint64_t part, std::uint64_t whole);
/// Zero is shown faintly.
Cell size_cell(std::uint64_t bytes);
/// Rows in square brackets are no names from the program, and are shown faintly.
Cell name_cell(std::string name, unsigned depth = 0);

/// Marks text as code in a paragraph.
std::string code(std::string_view text);
/// Quotes a word, if it needs it, so that a suggested command can be pasted.
std::string shell_word(std::string_view word);

struct TextStyle {
  bool colour = false;
  std::size_t width = 100;
  bool shorten_names = false;
};
std::string to_text(const Document &document, const TextStyle &style);
std::string to_markdown(const Document &document);

} // namespace tare
