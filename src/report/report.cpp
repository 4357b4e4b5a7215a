#include "report/report.h"

#include "report/printable.h"

namespace tare {
namespace {

/// Where the list separator is a semicolon, a spreadsheet starts a cell after each, quoted or not.
std::string without_formulas(std::string text) {
  for (std::size_t at = 0; at < text.size(); at = std::min(text.find(';', at), text.size()) + 1) {
    if (const std::size_t first = text.find_first_not_of(" \"", at);
        first != std::string::npos &&
        std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
      text.insert(at, "'");
    }
  }
  return text;
}

} // namespace

llvm::raw_ostream &Csv::field() { return out_ << (std::exchange(in_row_, true) ? "," : ""); }

Csv &Csv::text(std::string_view value) {
  const std::string safe = without_formulas(printable(value));
  if (safe.find_first_of("\",;") == std::string::npos) {
    field() << safe;
    return *this;
  }
  field() << '"';
  for (const char letter : safe) {
    out_ << (letter == '"' ? "\"" : "") << letter;
  }
  out_ << '"';
  return *this;
}

Csv &Csv::number(std::uint64_t value) {
  field() << value;
  return *this;
}

Csv &Csv::signed_number(std::int64_t value) {
  field() << value;
  return *this;
}

void Csv::end_row() {
  out_ << '\n';
  in_row_ = false;
}

void Csv::header(const std::vector<std::string_view> &names) {
  for (const std::string_view name : names) {
    text(name);
  }
  end_row();
}

void write_report(const Report &report, Format format, const TextStyle &style,
                  llvm::raw_ostream &out) {
  switch (format) {
  case Format::Text:
    out << to_text(report.document(), style);
    break;
  case Format::Markdown:
    out << to_markdown(report.document());
    break;
  case Format::Html:
    report.html(out);
    break;
  case Format::Csv: {
    Csv csv(out);
    report.csv(csv);
    break;
  }
  case Format::Json: {
    llvm::json::OStream stream(out, 1);
    Json json(stream);
    json.element([&] {
      json.number("schema", 1);
      report.json(json);
    });
    out << '\n';
    break;
  }
  }
}

} // namespace tare
