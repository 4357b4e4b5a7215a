#include "source/fix/patch.h"

#include <fmt/core.h>

namespace tare::fix {
namespace {

constexpr Index context_lines = 3;

/// With their ends.
Words lines_of(std::string_view text) {
  Words lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

/// Old lines, counted from 0, and what takes their place.
struct Replacement {
  Span lines;
  Words text;
};

std::vector<Replacement> replacements_in(const FileText &file, const Words &old,
                                         std::span<const Change> changes) {
  const auto start_of = [&](Index line) {
    return line < old.size() ? file.line_starts[line] : file.size();
  };
  std::vector<Replacement> found;
  for (std::size_t first = 0, last = 0; first < changes.size(); first = last) {
    Span lines{file.line_at(changes[first].bytes.begin) - 1, 0};
    for (; last < changes.size() &&
           (last == first || file.line_at(changes[last].bytes.begin) <= lines.end + 1);
         ++last) {
      lines.end = std::min(file.line_at(changes[last].bytes.end), static_cast<Index>(old.size()));
    }
    Words text = lines_of(changed_text(file, {start_of(lines.begin), start_of(lines.end)},
                                       changes.subspan(first, last - first)));
    for (; !lines.empty() && !text.empty() && old[lines.end - 1] == text.back(); --lines.end) {
      text.pop_back();
    }
    for (; !lines.empty() && !text.empty() && old[lines.begin] == text.front(); ++lines.begin) {
      text.erase(text.begin());
    }
    found.push_back({lines, std::move(text)});
  }
  return found;
}

/// As git writes it: in quotes if it has to be, and followed by a tab if it has a space.
std::string label(const std::string &path) {
  std::string escaped;
  for (const char letter : path) {
    escaped += letter == '"' || letter == '\\'            ? std::string{'\\', letter}
               : static_cast<unsigned char>(letter) < ' ' ? fmt::format("\\{:03o}", int{letter})
                                                          : std::string(1, letter);
  }
  return escaped != path                       ? '"' + escaped + '"'
         : path.find(' ') != std::string::npos ? path + '\t'
                                               : path;
}

std::string hunks_of(const FileText &file, std::span<const Change> changes) {
  const Words old = lines_of(file.text);
  const std::vector<Replacement> replacements = replacements_in(file, old, changes);
  std::string diff;
  std::int64_t shift = 0;
  for (auto next = replacements.begin(); next != replacements.end();) {
    const Index first = next->lines.begin - std::min(next->lines.begin, context_lines);
    std::string body;
    Index at = first;
    std::int64_t written = 0;
    const auto put = [&](char sign, const std::string &line) {
      body += sign + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
      written += sign == '-' ? 0 : 1;
    };
    const auto pass = [&](char sign, Index end) {
      for (; at < end; ++at) {
        put(sign, old[at]);
      }
    };
    for (; next != replacements.end() && next->lines.begin <= at + (2 * context_lines); ++next) {
      pass(' ', next->lines.begin);
      pass('-', next->lines.end);
      for (const std::string &line : next->text) {
        put('+', line);
      }
    }
    pass(' ', std::min(at + context_lines, static_cast<Index>(old.size())));
    diff += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, at - first, first + 1 + shift,
                        written, body);
    shift += written - (at - first);
  }
  return diff;
}

} // namespace

std::string base_of(const Changes &changes) {
  fs::path base = fs::current_path();
  if (std::ranges::all_of(changes,
                          [&](const auto &entry) { return is_under(entry.first->path, base); })) {
    return base;
  }
  base = fs::path(changes.begin()->first->path).parent_path();
  for (const auto &[file, own] : changes) {
    while (!is_under(file->path, base)) {
      base = base.parent_path();
    }
  }
  for (fs::path above = base; above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git") || is_under(fs::current_path(), above)) {
      return above;
    }
  }
  return base;
}

std::string unified_diff(const Changes &changes, const std::string &base) {
  std::string diff;
  for (const auto &[file, own] : changes) {
    const std::string path = fs::path(file->path).lexically_relative(base);
    diff += fmt::format("--- {}\n+++ {}\n{}", label("a/" + path), label("b/" + path),
                        hunks_of(*file, own));
  }
  return diff;
}

} // namespace tare::fix
