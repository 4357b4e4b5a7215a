// SARIF 2.1.0, with the properties and within the limits of GitHub code scanning.
#include "source/file_text.h"
#include "source/fix/check_report.h"
#include "source/fix/line_fingerprints.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace tare::fix {
namespace {

/// GitHub rejects a run with more.
constexpr std::size_t max_result_count = 25'000;

/// The nearest directory at or above `directory` that has a `.git`; empty if there is none.
fs::path find_repository_root(fs::path directory) {
  for (std::error_code ignored; !fs::exists(directory / ".git", ignored);
       directory = directory.parent_path()) {
    if (!directory.has_relative_path()) {
      return {};
    }
  }
  return directory;
}

/// Relative to the root of the working directory's repository, else of the file's, else to the
/// working directory. Absolute for a file outside of that root.
std::string format_uri(const fs::path &file) {
  fs::path root = find_repository_root(fs::current_path());
  root = root.empty() ? find_repository_root(file.parent_path()) : root;
  root = root.empty() ? fs::current_path() : root;
  const bool is_relative = is_under(file, root);
  std::string uri = is_relative ? "" : "file://";
  for (const char character : (is_relative ? file.lexically_relative(root) : file).string()) {
    uri += llvm::isAlnum(character) || llvm::StringRef("/.-_~").contains(character)
               ? std::string(1, character)
               : "%" + llvm::toHex({&character, 1});
  }
  return uri;
}

/// Invalid UTF-8 becomes U+FFFD.
std::u16string convert_to_utf16(std::string_view text) {
  const std::string valid =
      llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
  llvm::SmallVector<llvm::UTF16> units;
  llvm::convertUTF8ToUTF16String(valid, units);
  return {units.begin(), units.end()};
}

/// What the results in one header share.
struct Artifact {
  FileText file;
  std::string uri;
  std::vector<std::string> line_fingerprints;

  explicit Artifact(const std::string &path)
      : file(fs::canonical(path), std::string(as_text(map_file(path).bytes))),
        uri(format_uri(file.path)),
        line_fingerprints(compute_line_fingerprints(convert_to_utf16(file.text))) {}
};

/// The region is the token that names the constant. Columns count UTF-16 code units.
void write_region(Json &out, const Entry &entry, const FileText &file) {
  const Index line_start = file.line_starts.at(entry.line - 1);
  const Index offset = line_start + entry.column - 1;
  const auto tokens = file.tokens_in({offset, offset + 1});
  const auto write_position = [&](std::string_view prefix, Index position) {
    const Index line = file.line_at(position);
    out.number(fmt::format("{}Line", prefix), line);
    out.number(
        fmt::format("{}Column", prefix),
        convert_to_utf16(file.slice({std::max(file.line_starts[line - 1], file.start()), position}))
                .size() +
            1);
  };
  write_position("start", offset);
  write_position("end", tokens.empty() ? offset : tokens.front().bytes().end);
}

/// Findings on one line need different values, or GitHub would merge their alerts.
std::string get_fingerprint(const Entry &entry, const Artifact &artifact,
                            std::size_t result_count_on_line) {
  const std::string &line_fingerprint = artifact.line_fingerprints.at(entry.line - 1);
  return result_count_on_line == 1
             ? line_fingerprint
             : fmt::format("{:x}:1", digest_of(line_fingerprint + entry.name));
}

void write_rule(Json &out) {
  const auto write_message = [&](std::string_view key, std::string_view text) {
    out.object(key, [&] { out.text("text", text); });
  };
  out.text("id", rule_id);
  out.text("name", "DuplicatedHeaderConstant");
  write_message("shortDescription", "A constant in a header is copied into several units");
  write_message("fullDescription",
                "A constant that a header defines with internal linkage is emitted once in each "
                "translation unit that uses it, and the linker keeps every copy.");
  write_message("help",
                "Give the constant one definition. From C++17, declare it inline, without static "
                "and outside any anonymous namespace. Otherwise declare it extern in the header, "
                "and define it in one source file. After a build with 'tare record', 'tare fix' "
                "writes the patch.");
  out.object("defaultConfiguration", [&] { out.text("level", "warning"); });
  out.object("properties", [&] {
    out.texts("tags", std::array{"performance"});
    out.text("precision", "high");
    out.text("problem.severity", "warning");
  });
}

void write_single_element(Json &out, std::string_view key,
                          llvm::function_ref<void()> write_fields) {
  out.array(key, [&] { out.element(write_fields); });
}

void write_results(Json &out, std::span<const Entry> findings) {
  std::map<std::string, Artifact> artifacts;
  std::map<std::pair<std::string_view, Index>, std::size_t> result_counts_by_line;
  for (const Entry &entry : findings) {
    ++result_counts_by_line[{entry.file, entry.line}];
  }
  out.objects("results", findings, [&](const Entry &entry) {
    const Artifact &artifact = artifacts.try_emplace(entry.file, entry.file).first->second;
    out.text("ruleId", rule_id);
    out.number("ruleIndex", 0);
    out.text("level", "warning");
    out.object("message", [&] { out.text("text", message_of(entry)); });
    write_single_element(out, "locations", [&] {
      out.object("physicalLocation", [&] {
        out.object("artifactLocation", [&] { out.text("uri", artifact.uri); });
        out.object("region", [&] { write_region(out, entry, artifact.file); });
      });
    });
    out.object("partialFingerprints", [&] {
      out.text(
          "primaryLocationLineHash",
          get_fingerprint(entry, artifact, result_counts_by_line.at({entry.file, entry.line})));
    });
    out.object("properties", [&] {
      out.number("copies", entry.cost.copies);
      out.number("bytes", entry.cost.bytes);
    });
  });
}

} // namespace

void write_sarif(const std::vector<Entry> &findings, llvm::raw_ostream &stream) {
  llvm::json::OStream json(stream, 2);
  Json out(json);
  const std::size_t result_count = std::min(findings.size(), max_result_count);
  out.element([&] {
    out.text("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    out.text("version", "2.1.0");
    write_single_element(out, "runs", [&] {
      out.object("tool", [&] {
        out.object("driver", [&] {
          out.text("name", "tare");
          write_single_element(out, "rules", [&] { write_rule(out); });
        });
      });
      out.text("columnKind", "utf16CodeUnits");
      write_results(out, std::span(findings).first(result_count));
      out.object("properties",
                 [&] { out.number("omittedResultCount", findings.size() - result_count); });
    });
  });
  stream << '\n';
}

} // namespace tare::fix
