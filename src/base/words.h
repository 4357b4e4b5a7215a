// Command lines as lists of words.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

using Words = std::vector<std::string>;
using NameSet = std::set<std::string, std::less<>>;
using Choices = std::initializer_list<std::string_view>;

inline bool is_any(std::string_view word, Choices choices) {
  return std::ranges::find(choices, word) != choices.end();
}

inline bool starts_with_any(std::string_view word, Choices prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return word.starts_with(prefix); });
}

inline bool has_word(const Words &words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

/// The last word with one of the prefixes, which is the one that a compiler obeys; empty if none.
std::string last_with_prefix(const Words &words, Choices prefixes);

inline Words operator+(Words words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// A path that no program takes for an option.
inline std::string as_operand(std::string_view path) {
  return std::string(path.starts_with('-') ? "./" : "").append(path);
}

/// As `exec` takes them, with a null at the end.
std::vector<char *> pointers_to(const Words &words);

/// Splits as a shell would, without expanding anything.
Words split_words(std::string_view line);
/// The word, in quotes if a shell would need them.
std::string shell_quoted(std::string_view word);
std::string shell_line(const Words &words);

} // namespace tare
