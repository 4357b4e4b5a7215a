#include "source/fix/generated.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace tare::fix {
namespace {

/// The comments above a file's first token are where a generator signs.
std::string notice_in(const FileText &file) {
  static const RE2 notice(
      R"((?im)^\W*(.*(?:do not (?:edit|modify)|auto-?generated|@generated|generated (?:automatically|by|from|file|with|code)|(?:automatically|machine|is|was) generated).*?)[\s*/]*$)",
      RE2::Latin1);
  const auto code = std::ranges::find(file.tokens, none, &RawToken::directive);
  std::string line;
  constexpr std::size_t longest = 120;
  return RE2::PartialMatch(file.text.substr(0, code == file.tokens.end() ? 0 : code->offset),
                           notice, &line)
             ? fmt::format("it says \"{}\"", line.substr(0, longest))
             : "";
}

/// A rule with a recipe, as opposed to a line that only lists what the file depends on.
std::string rule_for(const std::string &path, const std::string &folder) {
  const std::string name = RE2::QuoteMeta(fs::path(path).filename().string());
  const RE2 rule(
      fmt::format(
          R"((?m)^((?:build )?(?:[^\n:=#]*[ /])?{}(?: [^\n:=]*)?:(?:[^\n]*\n\t|[^\n]*;| CUSTOM_COMMAND)))",
          name),
      RE2::Latin1);
  for (const char *script : {"GNUmakefile", "Makefile", "makefile", "build.ninja"}) {
    const std::string file = fs::path(folder) / script;
    const SharedBytes bytes = is_file(file) ? map_file(file) : SharedBytes();
    const std::string_view text = as_text(bytes.bytes);
    const re2::StringPiece whole(text.data(), text.size());
    if (re2::StringPiece found; RE2::PartialMatch(whole, rule, &found)) {
      return fmt::format("{}:{} makes it", short_path(file),
                         1 + std::count(whole.begin(), found.begin(), '\n'));
    }
  }
  return "";
}

bool is_ignored(const std::string &path) {
  return run({{"git", "check-ignore", "-q", path}, fs::path(path).parent_path(), {}}).succeeded;
}

} // namespace

std::string Generators::find(const std::string &path) {
  const Unit &reader = project_.units()[*project_.readers().at(path).begin()];
  const fs::path folder = fs::path(path).parent_path();
  const fs::path sources = fs::path(reader.source()).parent_path();
  for (const fs::path &place : {folder, sources, sources.parent_path()}) {
    for (const char *suffix : {".in", ".cmake", ".cmakein"}) {
      if (const std::string model = (place / fs::path(path).filename()).string() + suffix;
          is_file(model)) {
        return fmt::format("it is made from {}", short_path(model));
      }
    }
  }
  for (const std::string &place : {reader.step->directory, project_.replay().recording().root()}) {
    if (std::string rule = rule_for(path, place); !rule.empty()) {
      return rule;
    }
  }
  if (std::string notice = notice_in(project_.text_of(path)); !notice.empty()) {
    return notice;
  }
  for (fs::path above = folder; !is_under(reader.source(), above); above = above.parent_path()) {
    for (const char *mark : {"CMakeCache.txt", "build.ninja", "config.status"}) {
      if (is_file(above / mark) && !is_file(above / "configure") &&
          !is_file(above / "CMakeLists.txt")) {
        return fmt::format("it is in the build folder {}", short_path(above));
      }
    }
  }
  return is_ignored(path) && !is_ignored(reader.source()) ? "git ignores it" : "";
}

const std::string &Generators::of(const std::string &path) {
  const auto [entry, added] = known_.try_emplace(path);
  return added ? entry->second = find(path) : entry->second;
}

} // namespace tare::fix
