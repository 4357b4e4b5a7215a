// A source file as it is written, before any preprocessing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace tare {

using Index = std::uint32_t;
constexpr Index none = ~Index{0};

/// Bytes or tokens, without `end`.
struct Span {
  Index begin = 0;
  Index end = 0;
  [[nodiscard]] bool empty() const { return begin == end; }
  [[nodiscard]] bool contains(Index at) const { return begin <= at && at < end; }
  bool operator==(const Span &) const = default;
};

struct RawToken {
  std::string_view text;
  Index offset = 0;
  Index directive = none;
  bool is_name = false;
  [[nodiscard]] Span bytes() const { return {offset, offset + static_cast<Index>(text.size())}; }
};

struct Directive {
  std::string_view name; ///< Such as `ifdef`.
  Span bytes;            ///< Without the end of its line.
  Span tokens;           ///< Those after its name.

  [[nodiscard]] bool opens() const { return name.starts_with("if"); }
  [[nodiscard]] bool is_conditional() const {
    return opens() || name.starts_with("el") || name == "endif";
  }
  [[nodiscard]] bool includes() const { return name.starts_with("include") || name == "import"; }
};

struct FileText {
  std::string path;
  std::string text;
  std::vector<RawToken> tokens;
  std::vector<Directive> directives;
  std::vector<Index> line_starts;

  FileText(std::string canonical_path, std::string contents);
  FileText(const FileText &) = delete;
  FileText &operator=(const FileText &) = delete;

  [[nodiscard]] Index size() const { return static_cast<Index>(text.size()); }
  /// Behind a byte order mark.
  [[nodiscard]] Index start() const { return text.starts_with("\xef\xbb\xbf") ? 3 : 0; }
  [[nodiscard]] std::string_view slice(Span bytes) const {
    return std::string_view(text).substr(bytes.begin, bytes.end - bytes.begin);
  }
  /// From 1.
  [[nodiscard]] Index line_at(Index offset) const;
  [[nodiscard]] std::span<const RawToken> tokens_in(Span bytes) const;
  [[nodiscard]] std::span<const Directive> directives_in(Span bytes) const;
  /// A word of a directive after its name; empty if it has too few.
  [[nodiscard]] std::string_view word(const Directive &directive, Index number) const;
  /// Whether each conditional that starts or ends among the bytes does both.
  [[nodiscard]] bool is_balanced(Span bytes) const;
};

/// Lexes each file once, for all threads.
class FileTexts {
public:
  /// Reads the file unless its contents are given. One that cannot be read is empty.
  const FileText &get(const std::string &path, std::string_view contents = {});

private:
  struct Entry {
    std::once_flag once;
    std::unique_ptr<FileText> file;
  };
  std::mutex mutex_;
  std::map<std::string, Entry> files_;
};

std::string string_literal(std::string_view text);

/// The identifiers in a piece of C, such as a macro's body.
std::vector<std::string_view> names_in(std::string_view text);

} // namespace tare
