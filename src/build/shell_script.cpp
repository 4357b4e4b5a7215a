#include "build/shell_script.h"

#include <llvm/ADT/StringRef.h>

namespace tare {
namespace {

using llvm::StringRef;

constexpr StringRef delimiters = " \t\r\n;&|()<>";

char consume_character(StringRef &text) {
  const char character = text.front();
  text = text.drop_front();
  return character;
}

/// The length of the command substitution at the start of `text`, or 0.
std::size_t get_substitution_length(StringRef text) {
  if (text.starts_with("`")) {
    return std::min(text.find('`', 1), text.size() - 1) + 1;
  }
  if (!text.starts_with("$(")) {
    return 0;
  }
  std::size_t length = 2;
  for (std::size_t depth = 1; depth > 0 && length < text.size(); ++length) {
    depth += text[length] == '(' ? 1 : 0;
    depth -= text[length] == ')' ? 1 : 0;
  }
  return length;
}

std::string consume_word(StringRef &text) {
  std::string word;
  bool is_double_quoted = false;
  while (!text.empty() && (is_double_quoted || !delimiters.contains(text.front()))) {
    if (const std::size_t length = get_substitution_length(text); length > 0) {
      word += text.take_front(length);
      text = text.drop_front(length);
      continue;
    }
    const char character = consume_character(text);
    if (character == '"') {
      is_double_quoted = !is_double_quoted;
    } else if (character == '\'' && !is_double_quoted) {
      const auto [quoted, rest] = text.split('\'');
      word += quoted;
      text = rest;
    } else if (character != '\\' || text.empty()) {
      word += character;
    } else if (!text.consume_front("\n")) {
      const bool is_escape = !is_double_quoted || StringRef("$`\"\\").contains(text.front());
      word += is_escape ? consume_character(text) : character;
    }
  }
  return word;
}

/// Removes a redirection such as `2>&1` or `> log` from the start of `text`, if there is one.
bool consume_redirection(StringRef &text) {
  const StringRef rest = text.ltrim("0123456789");
  if (!rest.starts_with("<") && !rest.starts_with(">")) {
    return false;
  }
  text = rest.ltrim("<>&|").ltrim(" \t");
  consume_word(text);
  return true;
}

} // namespace

std::vector<Words> split_shell_script(std::string_view script) {
  std::vector<Words> commands(1);
  for (StringRef text = script; !(text = text.ltrim(" \t\r")).empty();) {
    if (text.consume_front("\\\n") || consume_redirection(text)) {
      continue;
    }
    if (text.starts_with("#")) {
      text = text.substr(text.find('\n'));
    } else if (!delimiters.contains(text.front())) {
      commands.back().push_back(consume_word(text));
    } else {
      if (const char delimiter = consume_character(text); delimiter == '(' || delimiter == ')') {
        commands.push_back({std::string(1, delimiter)});
      }
      commands.emplace_back();
    }
  }
  std::erase(commands, Words());
  return commands;
}

} // namespace tare
