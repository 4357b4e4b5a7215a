// Turns the plan into changes to one unit's tokens.
#include "source/merge/edits.h"

#include "base/sorted.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace tare::merge {
namespace {

std::string declared_as(const Entity &entity, const std::string &name) {
  std::string text = entity.declarator;
  // C89 has no plain `restrict`.
  RE2::GlobalReplace(&text, R"(\brestrict\b)", "__restrict");
  RE2::Replace(&text, R"(\(@\))", "@");
  return text.replace(text.find('@'), 1, name);
}

class Changer {
public:
  Changer(const Plan &plan, Index unit, const Lessons &lessons, bool is_gcc)
      : plan_(plan), unit_(unit), facts_(plan.units[unit]), lessons_(lessons), is_gcc_(is_gcc),
        changes_(result_.tokens) {}

  UnitEdits run() {
    plan_.for_each_kept_in(unit_, [&](Index index, const Chunk &chunk) {
      change_declarations(index, chunk);
      rename_tokens(index, chunk);
    });
    return std::move(result_);
  }

private:
  void take(const TokenChanges &more) {
    for (const auto &[token, change] : more) {
      changes_[token] = change;
    }
  }

  void remove(Span tokens, const std::string &instead = "") {
    for (Index at = tokens.begin; at < tokens.end; ++at) {
      take({{at, {"", at == tokens.begin ? instead : ""}}});
    }
  }

  /// Leaves a definition that another one stands for as a plain declaration.
  void supersede(const Declaration &declaration, bool is_static) {
    const Kind kind = facts_.entities[declaration.entity].kind;
    Span body = declaration.body;
    while (kind == Kind::Tag && body.end < facts_.tokens.size() &&
           is_attribute(facts_.tokens[body.end].text)) {
      body.end = facts_.after_brackets(body.end + 1);
    }
    remove(body, kind == Kind::Function ? ";" : "");
    if (const Index name = declaration.name; kind == Kind::Variable && !body.empty() &&
                                             facts_.tokens[name + 1].text == "[" &&
                                             facts_.tokens[name + 2].text == "]") {
      changes_[name + 2].before = std::to_string(facts_.entities[declaration.entity].length);
    }
    // Beside other definitions it is left tentative, since they share its storage class.
    const bool is_shared =
        kind == Kind::Variable && plan_.identity(unit_, declaration.entity).view_of == none &&
        std::ranges::any_of(facts_.declarations_of(facts_.chunk_declaring(declaration)),
                            [&](const Declaration &other) {
                              return other.statement == declaration.statement &&
                                     facts_.entities[other.entity].is_symbol() &&
                                     !plan_.superseded.contains({unit_, facts_.number_of(other)});
                            });
    if (kind != Kind::Tag && !is_shared) {
      TokenChanges more =
          is_static ? TokenChanges() : change_storage(facts_, declaration, "extern");
      remove_attributes(facts_, declaration,
                        {"weak", "alias", "constructor", "destructor", "section"}, more);
      take(more);
    }
  }

  [[nodiscard]] Span label_of(const Declaration &declaration) const {
    const Index end = facts_.chunk_declaring(declaration).tokens.end;
    for (Index at = declaration.name;
         at + 1 < end && !is_any(facts_.tokens[at].text, {",", ";", "=", "{"});
         at = facts_.after_brackets(at)) {
      if (is_assembly(facts_.tokens[at].text)) {
        return {at, facts_.after_brackets(at + 1)};
      }
    }
    return {};
  }

  /// The one that is about the variable itself, and not about what it points to.
  void remove_const(const Declaration &declaration) {
    for (Index end = declaration.name;
         end > declaration.statement && facts_.tokens[end - 1].text != "*"; --end) {
      if (is_any(facts_.tokens[end - 1].text, {"const", "__const", "__const__"})) {
        remove({end - 1, end});
      }
    }
  }

  void change_declarations(Index index, const Chunk &chunk) {
    for (Index number = chunk.declarations.begin; number < chunk.declarations.end; ++number) {
      const Declaration &declaration = facts_.declarations[number];
      const Entity &entity = facts_.entities[declaration.entity];
      const Identity &identity = plan_.identity(unit_, declaration.entity);
      const bool is_static = plan_.made_static.contains({unit_, number});
      if (plan_.superseded.contains({unit_, number})) {
        supersede(declaration, is_static);
      }
      if (is_static && declaration.in_block) {
        hoist(declaration, result_.frames[index]);
      } else if (is_static) {
        take(change_storage(facts_, declaration, "static"));
      }
      if (identity.loses_const) {
        remove_const(declaration);
      }
      if (identity.late_prototype && identity.definition == Ref{unit_, number}) {
        result_.frames[index].lines_before.push_back(
            fmt::format("{}{};", identity.becomes_static ? "static " : "",
                        declared_as(plan_.entity(identity.late_prototype), identity.name)));
      }
      if (identity.changes_label || (entity.has_label && is_alias_view(identity))) {
        remove(label_of(declaration));
      }
      if (entity.is_symbol() && !declaration.in_block &&
          declaration.statement == chunk.tokens.begin &&
          facts_.tokens[declaration.statement].text != "__extension__") {
        const bool defines = identity.definition == Ref{unit_, number} ||
                             (!identity.definition && !identity.is_external);
        std::string &prefix = result_.frames[index].prefix;
        if (defines && entity.is_ordered) {
          // What kept a static entry of a section may be gone.
          const bool needs_keeping =
              entity.kind == Kind::Variable && !entity.is_external && entity.has_identity;
          prefix =
              fmt::format("{} {}", in_order_macro, needs_keeping ? "__attribute__((used)) " : "");
        } else if (defines && !identity.is_used &&
                   (identity.becomes_static || !identity.is_external) && prefix.empty()) {
          prefix = "__attribute__((unused)) ";
        }
      }
    }
  }

  /// Only as an alias does the compiler know that two variables are one.
  [[nodiscard]] bool is_alias_view(const Identity &identity) const {
    return identity.view_of != none && plan_.entity(identity).kind == Kind::Variable &&
           plan_.identities[identity.view_of].definition &&
           plan_.entity(plan_.identities[identity.view_of]).kind == Kind::Variable;
  }

  /// With their new names, and without `extern`.
  [[nodiscard]] std::string text_of(Span tokens) const {
    Words words;
    for (const Token &token : facts_.tokens_of(tokens)) {
      words.emplace_back(token.entity != none     ? plan_.identity(unit_, token.entity).name
                         : token.text == "extern" ? ""
                                                  : std::string(token.text));
    }
    return spaced(words);
  }

  /// A function's definition without its body.
  [[nodiscard]] std::string head_of(const Declaration &definition) const {
    return definition.is_old_style ? text_of({definition.statement, definition.name + 1}) + "();"
                                   : text_of({definition.statement, definition.body.begin}) + ";";
  }

  /// A block cannot say `static`, but takes over the linkage of a declaration before it.
  void hoist(const Declaration &declaration, Frame &frame) const {
    if (const std::string line = "static " + text_of(facts_.statement_of(declaration));
        plan_.identity(unit_, declaration.entity).first_mention == Ref{unit_, declaration.name} &&
        !has_word(frame.lines_before, line)) {
      frame.lines_before.push_back(line);
    }
  }

  void make_alias(const Identity &view, Frame &frame) {
    const std::string alias =
        fmt::format(R"(__attribute__((alias("{}"), visibility("hidden"))))", view.symbol);
    if (plan_.entity(view).is_incomplete) {
      // Clang wants an array's length, which only the definition tells.
      result_.last_lines.push_back(
          fmt::format("extern __typeof__({0}[0]) {0}[sizeof {1} / sizeof {0}[0]] {2};", view.name,
                      plan_.identities[view.view_of].name, alias));
    } else {
      frame.lines_after.push_back(fmt::format("extern __typeof__({0}) {0} {1};", view.name, alias));
    }
  }

  /// Ties a name that stands for another symbol to it, where the merged file first mentions it.
  void introduce(Index index, const Chunk &chunk, Index token) {
    const Entity &entity = facts_.entities[facts_.tokens[token].entity];
    const Identity &identity = plan_.identity(unit_, facts_.tokens[token].entity);
    const auto declarations = facts_.declarations_of(chunk);
    const auto declaration = std::ranges::find(declarations, token, &Declaration::name);
    const bool declares =
        declaration != declarations.end() && (!declaration->in_block || !is_alias_view(identity));
    Frame &frame = result_.frames[index];
    if (is_alias_view(identity)) {
      make_alias(identity, frame);
    } else if (!(declares && entity.has_label)) {
      frame.lines_before.insert(
          frame.lines_before.begin(),
          fmt::format("#pragma redefine_extname {} {}", identity.name, identity.symbol));
    }
    if (declares) {
      // GCC applies the pragma to a declaration, but not to a definition.
      if (entity.kind == Kind::Function && !declaration->body.empty()) {
        frame.lines_before.push_back(head_of(*declaration));
      }
      return;
    }
    if (entity.declarator.empty()) {
      throw cannot_merge(fmt::format("{} has one type at {} and another at {}", entity.name,
                                     facts_.where(token),
                                     plan_.where(identity.view_of == none
                                                     ? identity.first
                                                     : plan_.identities[identity.view_of].first)),
                         facts_);
    }
    frame.lines_before.push_back(fmt::format("extern {};", declared_as(entity, identity.name)));
  }

  void rename_tokens(Index index, const Chunk &chunk) {
    for (Index at = chunk.tokens.begin; at < chunk.tokens.end; ++at) {
      const Token &token = facts_.tokens[at];
      if (changes_.contains(at) && changes_[at].instead) {
        continue;
      }
      if (names_function(token.text)) {
        keep_function_name(index, at);
      }
      if (token.entity == none) {
        if (token.is_name && lessons_.keywords.contains(token.text)) {
          rename(at, std::string(token.text) + "_");
        }
        continue;
      }
      const Identity &identity = plan_.identity(unit_, token.entity);
      if (identity.name != facts_.entities[token.entity].name) {
        rename(at, token.is_name ? identity.name : '"' + identity.name + '"');
      }
      if (identity.first_mention == Ref{unit_, at} && identity.becomes_static &&
          is_implicit_call(facts_, at)) {
        result_.frames[index].lines_before.push_back(
            fmt::format("static {};", declared_as(facts_.entities[token.entity], identity.name)));
      }
      if (identity.first_mention == Ref{unit_, at} && identity.is_external &&
          !identity.becomes_static &&
          (is_alias_view(identity) ||
           (identity.name != identity.symbol && identity.name != plan_.entity(identity).name))) {
        introduce(index, chunk, at);
      }
    }
  }

  void rename(Index token, std::string name) {
    changes_[token].instead = std::move(name);
    changes_[token].means = Means::Rename;
  }

  void keep_function_name(Index chunk, Index token) {
    const std::string_view word = facts_.tokens[token].text;
    for (const Declaration &declaration : facts_.declarations_of(facts_.chunks[chunk])) {
      const Entity &function = facts_.entities[declaration.entity];
      if (function.kind != Kind::Function || !declaration.body.contains(token) ||
          function.name == plan_.identity(unit_, declaration.entity).name) {
        continue;
      }
      const std::string value = alias_function_name(
          word, word == "__PRETTY_FUNCTION__" && !is_gcc_ ? function.pretty_name : function.name,
          result_.frames[chunk]);
      for (Index at = token; at < token + (word == "__builtin_FUNCTION" ? 3 : 1); ++at) {
        changes_[at] = {"", at == token ? value : "", Means::Alias};
      }
    }
  }

  const Plan &plan_;
  Index unit_;
  const UnitFacts &facts_;
  const Lessons &lessons_;
  bool is_gcc_;
  UnitEdits result_;
  TokenChanges &changes_;
};

} // namespace

std::string alias_function_name(std::string_view word, std::string_view value, Frame &frame) {
  std::string quoted = fmt::format("\"{}\"", value);
  frame.aliases.try_emplace(std::string(word) + (word == "__builtin_FUNCTION" ? "()" : ""), quoted);
  return quoted;
}

UnitEdits change_tokens(const Plan &plan, Index unit, const Lessons &lessons, bool is_gcc) {
  return Changer(plan, unit, lessons, is_gcc).run();
}

} // namespace tare::merge
