#include "toolchain/script_patterns.h"

#include "base/files.h"
#include "toolchain/section_names.h"

#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include <fnmatch.h>

namespace tare {
namespace {

Words tokenize_script(std::string text) {
  static const RE2 comment(R"((?s)(^|[^\w.*])/\*.*?\*/)", RE2::Latin1);
  static const RE2 token(R"re("([^"]*)"|([(){};,=]|[^\s(){};,="]+))re", RE2::Latin1);
  RE2::GlobalReplace(&text, comment, "\\1 ");
  Words tokens;
  re2::StringPiece rest(text);
  for (std::string quoted, plain; RE2::FindAndConsume(&rest, token, &quoted, &plain);) {
    if (!quoted.empty() || !plain.empty()) {
      tokens.push_back(quoted + plain);
    }
  }
  return tokens;
}

/// Commands and functions are spelled in capitals, and no file name or glob is.
bool is_keyword(const std::string &token) {
  static const RE2 keyword(R"([^A-Za-z.*]*[A-Z][A-Z0-9_]+|l[a-z]*|o[a-z]*)");
  return RE2::FullMatch(token, keyword);
}

bool is_file_glob(const std::string &token) {
  return !is_keyword(token) && (token.starts_with('*') || token.find(".o") != std::string::npos ||
                                token.find(".a") != std::string::npos || token.ends_with('*'));
}

void add_section_glob(const std::string &glob, ScriptPatterns &patterns) {
  const llvm::StringRef stem = llvm::StringRef(glob).substr(0, glob.find_first_of("*?["));
  if (!stem.rtrim('.').empty() && !is_standard_section_stem(stem.rtrim('.')) &&
      !has_word(patterns.section_globs, glob)) {
    patterns.section_globs.push_back(glob);
  }
}

void add_file_glob(const std::string &glob, ScriptPatterns &patterns) {
  if (glob != "*") {
    patterns.file_globs.push_back(glob);
  }
}

bool matches_glob(const std::string &glob, const std::string &text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

/// The linker matches the path as the command line spells it, so every suffix of it is tried.
bool matches_path(const std::string &glob, const std::string &path) {
  return !path.empty() &&
         (matches_glob(glob, path) ||
          matches_glob("*/" + fs::path(glob).lexically_normal().string(), "/" + path));
}

/// What the tokens between a pair of parentheses are.
enum class Context : std::uint8_t { Other, SectionGlobs, FileGlobs, Provide };

Context get_inner_context(const std::string &previous, Context outer) {
  if (previous == "EXCLUDE_FILE") {
    return Context::FileGlobs;
  }
  if (previous.starts_with("PROVIDE")) {
    return Context::Provide;
  }
  // `SORT(file)(sections)` has a parenthesis before its sections.
  return outer == Context::SectionGlobs || is_file_glob(previous) || previous == ")"
             ? Context::SectionGlobs
             : Context::Other;
}

void scan_script(std::string_view text, const ScriptLoader &load_script, ScriptPatterns &patterns,
                 int include_depth) {
  constexpr int max_include_depth = 10; // GNU ld's limit.
  const Words tokens = tokenize_script(std::string(text));
  std::vector<Context> contexts{Context::Other};
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string &token = tokens[index];
    const std::string previous = index == 0 ? "" : tokens[index - 1];
    const std::string next = index + 1 == tokens.size() ? "" : tokens[index + 1];
    if (token == "(") {
      contexts.push_back(get_inner_context(previous, contexts.back()));
    } else if (token == ")") {
      contexts.resize(std::max<std::size_t>(contexts.size() - 1, 1));
    } else if (previous == "INCLUDE") {
      if (const auto included = load_script(token);
          included && include_depth < max_include_depth &&
          patterns.tokens.insert("INCLUDE " + token).second) {
        scan_script(*included, load_script, patterns, include_depth + 1);
      }
    } else if (next == "=" && contexts.back() != Context::Provide) {
      patterns.assigned_symbols.insert(token);
    } else if (contexts.back() == Context::SectionGlobs && next != "(") {
      add_section_glob(token, patterns);
    } else if (contexts.back() == Context::FileGlobs ||
               (is_file_glob(token) && !is_any(previous, {"INPUT", "GROUP"}) &&
                (next == "(" || token.ends_with(".o")))) {
      add_file_glob(token, patterns);
    }
    patterns.tokens.emplace(llvm::StringRef(token).rtrim(':'));
  }
}

} // namespace

bool ScriptPatterns::selects_section(const std::string &name) const {
  return std::ranges::any_of(section_globs,
                             [&](const std::string &glob) { return matches_glob(glob, name); });
}

bool ScriptPatterns::selects_file(const std::string &archive_path,
                                  const std::string &object_path) const {
  return std::ranges::any_of(file_globs, [&](const std::string &glob) {
    const std::size_t colon = glob.find(':');
    if (colon == std::string::npos) {
      return matches_path(glob, object_path) || matches_path(glob, archive_path);
    }
    return (colon == 0 ? archive_path.empty()
                       : matches_path(glob.substr(0, colon), archive_path)) &&
           (colon + 1 == glob.size() || matches_path(glob.substr(colon + 1), object_path));
  });
}

void scan_linker_script(std::string_view text, const ScriptLoader &load_script,
                        ScriptPatterns &patterns) {
  scan_script(text, load_script, patterns, 0);
  patterns.has_sections_command = patterns.tokens.contains("SECTIONS");
  patterns.has_insert_command = patterns.tokens.contains("INSERT");
}

} // namespace tare
