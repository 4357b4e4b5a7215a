// One self-contained HTML file: the viewer from web/, and the data that it shows.
//
// All that comes from a binary is deflated and written as base64, so no name can end an element.
// web/src/parts.js reads it back.
#pragma once

#include "profile/rollup.h"
#include "report/report.h"

#include <deque>

namespace tare {

/// What the command line says about a page.
struct PageOptions {
  std::vector<View> by; ///< A grouping to add, and to start with.
  std::function<bool(std::string_view)> filter;
  std::vector<View> filtered; ///< The views whose labels the filter is tried on.
  SortKey sort = SortKey::Larger;
  std::optional<std::size_t> rows; ///< How many to show at a time.
  bool findings_first = false;
};

/// Whole numbers, as LEB128.
class Numbers {
public:
  explicit Numbers(std::string &bytes) : bytes_(bytes) {}

  void add(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      bytes_.push_back(static_cast<char>(value | 0x80));
    }
    bytes_.push_back(static_cast<char>(value));
  }

private:
  std::string &bytes_;
};

/// The named parts of a page's data. Each column is one, since like values deflate best together.
class Page {
public:
  Numbers numbers(std::string name) { return Numbers(add(std::move(name))); }
  /// Texts must be printable, which leaves a newline free to end each.
  void lines(std::string name, std::span<const std::string> texts);
  void json(std::string name, llvm::function_ref<void(Json &)> fields);
  /// Another page's parts, for those that are made on another thread.
  void take(Page other);

  void write(llvm::raw_ostream &out, Workers workers) const;

private:
  std::string &add(std::string name) { return parts_.emplace_back(std::move(name), "").second; }

  std::deque<std::pair<std::string, std::string>> parts_;
};

/// The fields that every page's `about` part has.
void write_start(Json &json, const PageOptions &options);
/// For web/src/prose.js.
void write_document(Json &json, std::string_view key, const Document &document);
void write_printable(Json &json, std::string_view key, std::span<const std::string> texts);

} // namespace tare
