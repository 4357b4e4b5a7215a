#include "base/words.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/Unicode.h>

#include <ranges>

namespace tare {
namespace {

bool is_shell_literal(char character) {
  return llvm::isAlnum(character) || llvm::StringRef("_-+./,:=@%").contains(character);
}

/// Whether a report would replace a byte of `word` with `\xNN`: a backtick, which delimits a code
/// span, a non-printable character, or invalid UTF-8.
bool needs_octal_escapes(std::string_view word) {
  return word.find('`') != std::string_view::npos || llvm::sys::unicode::columnWidthUTF8(word) < 0;
}

/// An expression in printable ASCII that a POSIX shell expands to `word`.
std::string quote_with_printf(std::string_view word) {
  const llvm::StringRef body = llvm::StringRef(word).rtrim('\n');
  std::string format;
  for (const char character : body) {
    const bool is_printf_syntax = character == '%' || (character == '-' && format.empty());
    format += (is_shell_literal(character) || character == ' ') && !is_printf_syntax
                  ? std::string(1, character)
                  : fmt::format("\\{:03o}", static_cast<unsigned char>(character));
  }
  std::string quoted = fmt::format(R"sh("$(printf '{}')")sh", format);
  // Command substitution strips trailing newlines, so only those need the $'...' of POSIX.1-2024.
  for (std::size_t index = body.size(); index < word.size(); ++index) {
    quoted += R"($'\n')";
  }
  return quoted;
}

} // namespace

std::string last_with_prefix(const Words &words, Choices prefixes) {
  const auto found = std::ranges::find_if(std::views::reverse(words), [&](const std::string &word) {
    return starts_with_any(word, prefixes);
  });
  return found == words.rend() ? "" : *found;
}

std::vector<char *> pointers_to(const Words &words) {
  std::vector<char *> pointers;
  for (const std::string &word : words) {
    pointers.push_back(const_cast<char *>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

Words split_words(std::string_view line) {
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

std::string shell_quoted(std::string_view word) {
  // zsh expands a leading `=` to the path of a command.
  if (!word.empty() && !word.starts_with('=') && std::ranges::all_of(word, is_shell_literal)) {
    return std::string(word);
  }
  if (needs_octal_escapes(word)) {
    return quote_with_printf(word);
  }
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return quoted + "'";
}

std::string shell_line(const Words &words) {
  std::string line;
  for (const std::string &word : words) {
    line.append(line.empty() ? "" : " ").append(shell_quoted(word));
  }
  return line;
}

} // namespace tare
