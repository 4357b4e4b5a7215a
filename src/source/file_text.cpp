#include "source/file_text.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace tare {

FileText::FileText(std::string canonical_path, std::string contents)
    : path(std::move(canonical_path)), text(std::move(contents)), line_starts{0} {
  for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    line_starts.push_back(static_cast<Index>(at + 1));
  }
  clang::LangOptions language;
  language.LineComment = language.C99 = language.C11 = language.DollarIdents = language.Digraphs =
      true;
  // For digit separators, which like raw strings would otherwise start a literal that never ends.
  language.C23 = language.RawStringLiterals = true;
  clang::Lexer lexer({}, language, text.c_str(), text.c_str(), text.c_str() + text.size());
  Index directive = none;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const auto end = static_cast<Index>(lexer.getBufferLocation() - text.c_str());
    const Index offset = end - token.getLength();
    if (token.is(clang::tok::eod)) {
      directives.back().bytes.end = std::max(offset, directives.back().bytes.end);
      directive = none;
      continue;
    }
    const auto next = static_cast<Index>(tokens.size() + 1);
    const std::string_view spelling = std::string_view(text).substr(offset, token.getLength());
    if (directive == none && token.is(clang::tok::hash) && token.isAtStartOfLine()) {
      directive = static_cast<Index>(directives.size());
      directives.push_back({"", {offset, end}, {next, next}});
      lexer.setParsingPreprocessorDirective(true);
    } else if (directive != none) {
      Directive &current = directives.back();
      current.tokens = {current.name.empty() ? next : current.tokens.begin, next};
      current.name = current.name.empty() ? spelling : current.name;
      current.bytes.end = end;
    }
    tokens.push_back({spelling, offset, directive, token.is(clang::tok::raw_identifier)});
  }
}

Index FileText::line_at(Index offset) const {
  return static_cast<Index>(std::ranges::upper_bound(line_starts, offset) - line_starts.begin());
}

std::span<const RawToken> FileText::tokens_in(Span bytes) const {
  return {std::ranges::lower_bound(tokens, bytes.begin, {}, &RawToken::offset),
          std::ranges::lower_bound(tokens, bytes.end, {}, &RawToken::offset)};
}

std::span<const Directive> FileText::directives_in(Span bytes) const {
  const auto start = [](const Directive &directive) { return directive.bytes.begin; };
  return {std::ranges::lower_bound(directives, bytes.begin, {}, start),
          std::ranges::lower_bound(directives, bytes.end, {}, start)};
}

std::string_view FileText::word(const Directive &directive, Index number) const {
  return directive.tokens.contains(directive.tokens.begin + number)
             ? tokens[directive.tokens.begin + number].text
             : "";
}

bool FileText::is_balanced(Span bytes) const {
  int depth = 0;
  for (const Directive &directive : directives_in(bytes)) {
    if (directive.is_conditional() && !directive.opens() && depth == 0) {
      return false;
    }
    depth += directive.opens() ? 1 : directive.name == "endif" ? -1 : 0;
  }
  return depth == 0;
}

const FileText &FileTexts::get(const std::string &path, std::string_view contents) {
  std::unique_lock lock(mutex_);
  Entry &entry = files_[path];
  lock.unlock();
  std::call_once(entry.once, [&] {
    const auto file =
        contents.data() == nullptr ? llvm::MemoryBuffer::getFile(path) : std::errc::io_error;
    entry.file =
        std::make_unique<FileText>(path, file ? (*file)->getBuffer().str() : std::string(contents));
  });
  return *entry.file;
}

std::string string_literal(std::string_view text) {
  return '"' + clang::Lexer::Stringify(text) + '"';
}

std::vector<std::string_view> names_in(std::string_view text) {
  const auto continues = [](char letter) {
    return llvm::isAlnum(letter) || letter == '_' || !llvm::isASCII(letter);
  };
  std::vector<std::string_view> names;
  for (llvm::StringRef rest = text; !(rest = rest.drop_until(continues)).empty();) {
    const llvm::StringRef word = rest.take_while(continues);
    if (!llvm::isDigit(word.front())) {
      names.emplace_back(word);
    }
    rest = rest.drop_front(word.size());
  }
  return names;
}

} // namespace tare
