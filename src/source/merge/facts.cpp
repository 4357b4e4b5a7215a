#include "source/merge/facts.h"

#include "base/sorted.h"

#include <fmt/core.h>

namespace tare::merge {

bool Inclusion::is_skipped(Index offset) const {
  const Span *span = last_at_or_before(skipped, offset, &Span::begin);
  return span != nullptr && span->contains(offset);
}

Index UnitFacts::chunk_of(Index token) const {
  return static_cast<Index>(
      last_at_or_before(chunks, token, [](const Chunk &chunk) { return chunk.tokens.begin; }) -
      chunks.data());
}

Index UnitFacts::chunk_at(Index inclusion, Index offset) const {
  const Index *chunk = last_at_or_before(inclusions[inclusion].chunks, offset,
                                         [&](Index index) { return chunks[index].bytes.begin; });
  return chunk != nullptr && chunks[*chunk].bytes.contains(offset) ? *chunk : none;
}

Span UnitFacts::call_of(Index token) const {
  const auto shares_call = [&](Index other) {
    return other < tokens.size() && tokens[other].inclusion == tokens[token].inclusion &&
           tokens[other].bytes.begin == tokens[token].bytes.begin;
  };
  Span call{token, token + 1};
  while (shares_call(call.begin - 1)) {
    --call.begin;
  }
  while (shares_call(call.end)) {
    ++call.end;
  }
  return call;
}

Index UnitFacts::after_brackets(Index open) const {
  int depth = 0;
  do {
    const std::string_view text = tokens[open++].text;
    depth += is_any(text, {"(", "[", "{"}) ? 1 : is_any(text, {")", "]", "}"}) ? -1 : 0;
  } while (depth > 0 && open < tokens.size());
  return open;
}

Span UnitFacts::statement_of(const Declaration &declaration) const {
  Index last = declaration.statement;
  while (last + 1 < tokens.size() && tokens[last].text != ";") {
    ++last;
  }
  return {declaration.statement, last + 1};
}

std::string UnitFacts::where(Index token) const {
  if (token >= tokens.size()) {
    return short_path(inclusions.front().file->path);
  }
  const FileText &file = *inclusions[tokens[token].inclusion].file;
  return fmt::format("{}:{}", short_path(file.path), file.line_at(tokens[token].bytes.begin));
}

bool is_implicit_call(const UnitFacts &facts, Index token) {
  const Entity &entity = facts.entities[facts.tokens[token].entity];
  return entity.kind == Kind::Function && entity.is_incomplete && !entity.is_builtin &&
         !entity.declarator.empty() &&
         find_sorted(facts.declarations, token, &Declaration::name) == nullptr;
}

std::string_view attribute_name(std::string_view word) {
  return word.size() > 4 && word.starts_with("__") && word.ends_with("__")
             ? word.substr(2, word.size() - 4)
             : word;
}

} // namespace tare::merge
