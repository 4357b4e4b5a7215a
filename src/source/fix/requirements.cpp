#include "source/fix/requirements.h"

#include <algorithm>

namespace tare::fix {
namespace {

/// Whether every configuration that compiles `bytes.end` also compiles `bytes.begin`.
bool dominates(const FileText &file, Span bytes) {
  int depth = 0;
  for (const Directive &directive : file.directives_in(bytes)) {
    if (directive.opens()) {
      ++depth;
    } else if (directive.is_conditional() && depth == 0) {
      return false;
    } else if (directive.name == "endif") {
      --depth;
    }
  }
  return true;
}

bool is_at_file_scope(const FileText &file, Index offset) {
  int depth = 0;
  for (const RawToken &token : file.tokens_in({0, offset})) {
    if (token.directive == none && is_any(token.text, {"{", "}"})) {
      depth += token.text == "{" ? 1 : -1;
    }
  }
  return depth == 0;
}

/// The offset at which to include `<string_view>` for `definition`: after the last #include that
/// dominates it, or else after the last such directive of any kind. Empty if it is already
/// included.
std::optional<Index> find_include_offset(Spot definition) {
  const FileText &file = *definition.file;
  Index after_directive = file.start();
  std::optional<Index> after_include;
  for (const Directive &directive : file.directives_in({0, definition.offset})) {
    const auto next_line = static_cast<Index>(file.text.find('\n', directive.bytes.end) + 1);
    if (!dominates(file, {next_line, definition.offset}) || !is_at_file_scope(file, next_line)) {
      continue;
    }
    if (!directive.includes()) {
      after_directive = next_line;
    } else if (file.slice(directive.bytes).find("<string_view>") == std::string_view::npos) {
      after_include = next_line;
    } else {
      return std::nullopt;
    }
  }
  return after_include.value_or(after_directive);
}

/// Empty if the edit of `object` needs no newer standard than its header does.
std::string get_required_standard(const Object &object, const Choice &choice, const Facts &facts) {
  const auto has_token = [&](std::string_view text) {
    return std::ranges::count(object.place.file->tokens, text, &RawToken::text) != 0;
  };
  if (object.shape == Shape::Function) {
    return facts.in_c.contains(object.positions.begin()->first) && !has_token("inline") ? "C99"
                                                                                        : "";
  }
  if (choice.is_inline || choice.remedy == Remedy::View) {
    return has_token("string_view") ? "" : "C++17";
  }
  const bool adds_constexpr = choice.changes_type() && choice.has_constexpr && !choice.is_moved();
  return adds_constexpr && !has_token("constexpr") ? "C++11" : "";
}

} // namespace

std::vector<std::pair<const FileText *, Change>> find_missing_includes(const Plan &plan,
                                                                       const Facts &facts) {
  std::set<Spot> definitions;
  for (const auto &[key, choice] : plan) {
    if (choice.remedy == Remedy::View) {
      definitions.insert(facts.objects.at(key).place);
    }
  }
  std::vector<std::pair<const FileText *, Change>> insertions;
  for (const Spot definition : definitions) {
    const FileText &file = *definition.file;
    if (std::ranges::any_of(insertions, [&](const auto &insertion) {
          return insertion.first == &file &&
                 dominates(file, {insertion.second.bytes.begin, definition.offset});
        })) {
      continue;
    }
    if (const std::optional<Index> offset = find_include_offset(definition)) {
      const std::string line_ending = file.text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
      insertions.emplace_back(&file,
                              Change{{*offset, *offset}, "#include <string_view>" + line_ending});
    }
  }
  return insertions;
}

std::map<std::string, std::string> find_required_standards(const Plan &plan, const Facts &facts) {
  std::map<std::string, std::string> standards;
  for (const auto &[key, choice] : plan) {
    const Object &object = facts.objects.at(key);
    if (const std::string standard = get_required_standard(object, choice, facts);
        !standard.empty()) {
      // "C++17" sorts after "C++11".
      std::string &newest = standards[short_path(object.place.file->path)];
      newest = std::max(newest, standard);
    }
  }
  return standards;
}

} // namespace tare::fix
