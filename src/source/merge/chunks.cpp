#include "source/merge/chunks.h"

#include "base/sorted.h"

#include <unordered_map>

namespace tare::merge {
namespace {

class Cutter {
public:
  explicit Cutter(UnitFacts &facts) : facts_(facts), tokens_(facts.tokens) {
    for (Index index = 0; index < facts.entities.size(); ++index) {
      if (const Entity &entity = facts.entities[index]; entity.kind != Kind::OldParameter) {
        (entity.kind == Kind::Tag ? tags_ : ordinary_).try_emplace(entity.name, index);
      }
    }
  }

  void run() {
    for (Index start = 0; start < tokens_.size();) {
      const Index first_declaration = next_;
      const Index end = end_of_statement(start);
      for (; next_ < facts_.declarations.size() && facts_.declarations[next_].name < end; ++next_) {
        complete(facts_.declarations[next_], start, end);
      }
      add({start, end}, {first_declaration, next_});
      start = end;
    }
    for (Index index = 0; index < facts_.chunks.size(); ++index) {
      Chunk &chunk = facts_.chunks[index];
      locate(chunk);
      facts_.inclusions[chunk.inclusion].chunks.push_back(index);
      bind_the_rest(chunk);
    }
  }

private:
  [[nodiscard]] Index end_of_statement(Index at) const {
    Index declaration = next_;
    for (; at < tokens_.size(); at = facts_.after_brackets(at)) {
      // The parameters of a K&R definition end in semicolons too.
      for (; declaration < facts_.declarations.size() && facts_.declarations[declaration].name < at;
           ++declaration) {
        if (const Declaration &found = facts_.declarations[declaration];
            facts_.entities[found.entity].kind == Kind::Function && !found.body.empty()) {
          return found.body.end;
        }
      }
      if (tokens_[at].text == ";") {
        return at + 1;
      }
      // A definition that Clang could not make sense of.
      if (tokens_[at].text == "{" && at > 0 && tokens_[at - 1].text == ")" && declaration > next_ &&
          facts_.entities[facts_.declarations[declaration - 1].entity].kind == Kind::Function) {
        return facts_.after_brackets(at);
      }
    }
    return at;
  }

  void complete(Declaration &declaration, Index start, Index end) {
    declaration.statement = declaration.in_block ? declaration.name : start;
    while (declaration.statement > start &&
           !is_any(tokens_[declaration.statement - 1].text, {";", "{", "}"})) {
      --declaration.statement;
    }
    Entity &entity = facts_.entities[declaration.entity];
    if (declaration.strength != Strength::Mention && entity.kind != Kind::Tag) {
      entity.place = declaration.name;
    }
    if (entity.kind != Kind::Variable || declaration.in_block) {
      return;
    }
    Index at = declaration.name;
    while (at < end && !is_any(tokens_[at].text, {"=", ",", ";"})) {
      at = facts_.after_brackets(at);
    }
    declaration.body = {at, at};
    while (declaration.body.end < end && !is_any(tokens_[declaration.body.end].text, {",", ";"})) {
      declaration.body.end = facts_.after_brackets(declaration.body.end);
    }
  }

  void add(Span tokens, Span declarations) {
    const bool is_stray_semicolon =
        tokens.end - tokens.begin == 1 && tokens.begin > 0 &&
        tokens_[tokens.begin - 1].inclusion == tokens_[tokens.begin].inclusion &&
        file_of(tokens.begin)
            .directives_in({tokens_[tokens.begin - 1].bytes.end, tokens_[tokens.begin].bytes.end})
            .empty();
    if (tokens.begin > 0 &&
        (is_stray_semicolon || facts_.call_of(tokens.begin).begin != tokens.begin)) {
      facts_.chunks.back().tokens.end = tokens.end;
      facts_.chunks.back().declarations.end = declarations.end;
    } else {
      facts_.chunks.push_back({tokens, 0, {}, declarations});
    }
  }

  [[nodiscard]] const FileText &file_of(Index token) const {
    return *facts_.inclusions[tokens_[token].inclusion].file;
  }

  void locate(Chunk &chunk) {
    std::pair first(tokens_[chunk.tokens.begin].inclusion, tokens_[chunk.tokens.begin].bytes);
    std::pair last(tokens_[chunk.tokens.end - 1].inclusion, tokens_[chunk.tokens.end - 1].bytes);
    while (first.first != last.first) {
      auto &inner = first.first > last.first ? first : last;
      inner = {facts_.inclusions[inner.first].parent, facts_.inclusions[inner.first].in_parent};
    }
    chunk.inclusion = first.first;
    chunk.bytes = {first.second.begin, last.second.end};
    // Macros in front of it that expand to nothing belong to it.
    const Inclusion &inclusion = facts_.inclusions[chunk.inclusion];
    const Index line = inclusion.file->line_starts[inclusion.file->line_at(chunk.bytes.begin) - 1];
    const Index free =
        inclusion.chunks.empty() ? 0 : facts_.chunks[inclusion.chunks.back()].bytes.end;
    if (const auto before = inclusion.file->tokens_in({line, chunk.bytes.begin});
        line >= free && !before.empty() && before.front().is_name &&
        std::ranges::count(before, "(", &RawToken::text) ==
            std::ranges::count(before, ")", &RawToken::text)) {
      chunk.bytes.begin = before.front().offset;
    }
  }

  void bind_by_name(Index token, const std::unordered_map<std::string_view, Index> &names,
                    std::string_view name) {
    if (const auto found = names.find(name);
        found != names.end() && tokens_[token].entity == none && !tokens_[token].is_local &&
        !tokens_[token].is_member) {
      tokens_[token].entity = found->second;
      facts_.entities[found->second].has_identity = true;
    }
  }

  /// Returns the token after it.
  Index bind_attribute(const Chunk &chunk, Index start) {
    const Index end = facts_.after_brackets(start + 1);
    for (Index at = start + 3; at + 2 < end; at = facts_.after_brackets(at)) {
      const std::string_view name = attribute_name(tokens_[at].text);
      const std::string_view argument = tokens_[at + 2].text;
      // Clang does not know these, by which GCC lets the outside reach a symbol.
      for (const Declaration &declaration : is_any(name, {"symver", "externally_visible"})
                                                ? facts_.declarations_of(chunk)
                                                : std::span<const Declaration>()) {
        Entity &entity = facts_.entities[declaration.entity];
        entity.is_root = entity.is_root || (entity.is_symbol() && !declaration.in_block);
      }
      if (tokens_[at + 1].text != "(") {
        continue;
      }
      if (is_any(name, {"alias", "ifunc", "weakref"}) && argument.starts_with('"')) {
        const std::string_view target = argument.substr(1, argument.size() - 2);
        bind_by_name(at + 2, ordinary_, target);
        if (tokens_[at + 2].entity == none) {
          facts_.assembly_words.insert(target);
        }
      }
      const bool starts_with_keyword =
          is_any(name, {"format", "mode", "access", "availability", "enum_extensibility"});
      for (Index word = at + (starts_with_keyword ? 3 : 2), last = facts_.after_brackets(at + 1);
           word < last; ++word) {
        bind_by_name(word, introduces_tag(tokens_[word - 1].text) ? tags_ : ordinary_,
                     tokens_[word].text);
      }
    }
    return end;
  }

  void note_assembly(const Chunk &chunk, Index at) {
    const bool is_statement =
        at == chunk.tokens.begin ||
        is_any(tokens_[at - 1].text, {";", "{", "}", ":", "else", "do", "__extension__"}) ||
        std::ranges::any_of(facts_.declarations_of(chunk),
                            [&](const Declaration &found) { return found.body.contains(at); });
    while (at + 1 < chunk.tokens.end && tokens_[at].text != "(") {
      ++at;
    }
    for (++at; is_statement && at < chunk.tokens.end && tokens_[at].text.starts_with('"'); ++at) {
      // An escape such as \t would run into the word behind it.
      std::string text(tokens_[at].text);
      for (std::size_t escape = 0;
           (escape = text.find_first_of("\\%", escape)) != std::string::npos &&
           escape + 1 < text.size();) {
        text.replace(escape, 2, "  ");
      }
      for (const std::string_view word : names_in(text)) {
        facts_.assembly_words.insert(facts_.keep(word));
      }
    }
  }

  /// Attributes name things outside the tree, and so does code of GCC's that Clang rejects.
  void bind_the_rest(const Chunk &chunk) {
    std::unordered_map<std::string_view, Index> locals;
    for (const Token &token : facts_.tokens_of(chunk.tokens)) {
      if (facts_.is_local(token)) {
        locals.try_emplace(token.text, token.entity);
      }
    }
    for (Index at = chunk.tokens.begin; at < chunk.tokens.end; ++at) {
      Token &token = tokens_[at];
      const std::string_view previous = at == 0 ? "" : tokens_[at - 1].text;
      if (is_attribute(token.text) && at + 1 < chunk.tokens.end) {
        at = bind_attribute(chunk, at) - 1;
      } else if (is_assembly(token.text)) {
        note_assembly(chunk, at);
      } else if (!token.is_name || token.entity != none || token.is_local || token.is_member) {
        continue;
      } else if (is_any(previous, {".", "->"}) || (previous == "[" && at + 2 < chunk.tokens.end &&
                                                   tokens_[at + 2].text.starts_with('"'))) {
        token.is_member = true;
      } else if (const auto local = locals.find(token.text);
                 local != locals.end() && !introduces_tag(previous)) {
        token.entity = local->second;
        token.is_local = local->second == none;
      } else {
        bind_by_name(at, introduces_tag(previous) ? tags_ : ordinary_, token.text);
      }
    }
  }

  UnitFacts &facts_;
  std::vector<Token> &tokens_;
  std::unordered_map<std::string_view, Index> ordinary_;
  std::unordered_map<std::string_view, Index> tags_;
  Index next_ = 0; ///< The first declaration that is in no chunk yet.
};

} // namespace

void cut_into_chunks(UnitFacts &facts) { Cutter(facts).run(); }

bool may_name_entity(const FileText &file, const RawToken &token, bool with_macros) {
  const auto index = static_cast<Index>(&token - file.tokens.data());
  const std::string_view previous = index == 0 ? "" : file.tokens[index - 1].text;
  const std::string_view next = index + 1 == file.tokens.size() ? "" : file.tokens[index + 1].text;
  if (is_any(previous, {".", "->", "#", "##", "goto"}) || next == "##") {
    return false;
  }
  if (token.directive == none) {
    return true;
  }
  const Directive &directive = file.directives[token.directive];
  if (index <= directive.tokens.begin ||
      !(directive.name == "pragma" || (directive.name == "define" && with_macros))) {
    return false;
  }
  const RawToken &name = file.tokens[directive.tokens.begin];
  const bool has_parameters =
      directive.name == "define" && file.text[name.offset + name.text.size()] == '(';
  for (Index at = 2; has_parameters && !is_any(file.word(directive, at), {")", ""}); ++at) {
    if (file.word(directive, at) == token.text) {
      return false;
    }
  }
  return true;
}

} // namespace tare::merge
