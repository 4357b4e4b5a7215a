// A command's result, ready to be written in any format.
#pragma once

#include "model/place.h"
#include "report/document.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

#include <functional>
#include <string_view>

namespace tare {

/// Writes the fields of a JSON object. Text that is not UTF-8 gets replacement characters.
class Json {
public:
  explicit Json(llvm::json::OStream &out) : out_(out) {}

  void text(std::string_view key, std::string_view value) { out_.attribute(key, valid(value)); }
  void number(std::string_view key, std::uint64_t value) { out_.attribute(key, value); }
  void signed_number(std::string_view key, std::int64_t value) { out_.attribute(key, value); }
  void real(std::string_view key, double value) {
    out_.attributeBegin(key);
    out_.rawValue(fmt::format("{:.2f}", value));
    out_.attributeEnd();
  }
  void flag(std::string_view key, bool value) { out_.attribute(key, value); }
  void null(std::string_view key) { out_.attribute(key, nullptr); }
  void sizes(Sizes sizes) {
    number("file_bytes", sizes.file);
    number("memory_bytes", sizes.memory);
  }
  void object(std::string_view key, llvm::function_ref<void()> fields) {
    out_.attributeObject(key, fields);
  }
  /// An array with an object for each item.
  template <class Items, class Fields>
  void objects(std::string_view key, const Items &items, Fields fields) {
    array(key, [&] {
      for (const auto &item : items) {
        element([&] { fields(item); });
      }
    });
  }
  template <class Items> void texts(std::string_view key, const Items &items) {
    array(key, [&] {
      for (const auto &item : items) {
        out_.value(valid(item));
      }
    });
  }
  void array(std::string_view key, llvm::function_ref<void()> elements) {
    out_.attributeArray(key, elements);
  }
  void element(llvm::function_ref<void()> fields) { out_.object(fields); }

private:
  static llvm::json::Value valid(std::string_view value) {
    return llvm::json::isUTF8(value) ? llvm::json::Value(llvm::StringRef(value))
                                     : llvm::json::Value(llvm::json::fixUTF8(value));
  }
  llvm::json::OStream &out_;
};

/// Writes RFC 4180 CSV, in which a spreadsheet takes no name for a formula.
class Csv {
public:
  explicit Csv(llvm::raw_ostream &out) : out_(out) {}

  Csv &text(std::string_view value);
  Csv &number(std::uint64_t value);
  Csv &signed_number(std::int64_t value);
  Csv &sizes(Sizes sizes) { return number(sizes.file).number(sizes.memory); }
  void end_row();
  void header(const std::vector<std::string_view> &names);

private:
  llvm::raw_ostream &field();
  llvm::raw_ostream &out_;
  bool in_row_ = false;
};

/// Writes a line for each innermost row of a tree, so that a column sums to the total: its name
/// at each of `levels`, then what `fields` adds.
template <class Tree, class Fields>
void write_innermost_rows(Csv &csv, const Tree &parent, std::size_t levels, Fields fields,
                          std::vector<std::string_view> path = {}) {
  for (const Tree &row : parent.rows) {
    path.push_back(row.name);
    if (row.rows.empty()) {
      for (std::size_t level = 0; level < levels; ++level) {
        csv.text(level < path.size() ? path[level] : "");
      }
      fields(row);
      csv.end_row();
    } else {
      write_innermost_rows(csv, row, levels, fields, path);
    }
    path.pop_back();
  }
}

/// Only the form that is asked for is built.
struct Report {
  std::function<Document()> document;
  std::function<void(Json &)> json;
  std::function<void(Csv &)> csv;
  std::function<void(llvm::raw_ostream &)> html; ///< Only some commands have it.
};

enum class Format : std::uint8_t { Text, Json, Csv, Markdown, Html };
constexpr auto format_names =
    std::to_array<std::string_view>({"text", "json", "csv", "markdown", "html"});

void write_report(const Report &report, Format format, const TextStyle &style,
                  llvm::raw_ostream &out);

} // namespace tare
