// What Clang finds in one unit, as plain tables. The rest of the merge needs no Clang header.
#pragma once

#include "base/files.h"
#include "base/words.h"
#include "source/digest.h"
#include "source/file_text.h"

#include <llvm/ADT/StringSet.h>

#include <array>
#include <set>
#include <unordered_set>

namespace tare::merge {

enum class Origin : std::uint8_t { Compiler, CommandLine, System, Project };

struct Macro {
  std::string_view definition; ///< As it follows `#define`; empty if it is undefined.
  Origin origin = Origin::Project;
};

struct MacroEvent {
  std::string_view name;
  Macro macro;
  Index inclusion = none; ///< For one in the project's files.
  Index offset = 0;
};

/// An #include that was carried out, or a file that -include put in front.
struct Include {
  Span bytes;
  std::string header; ///< With its quotes or brackets.
  std::string path;
  bool is_system = false;
  /// The inclusion that it made, if its guard did not keep it out. For a system header, the
  /// project's headers that it reached in turn, as gnulib's wrappers are.
  std::vector<Index> entered;
  Words system_files; ///< Those that it read.
  Index events_before = 0;
  Index events_after = 0;
};

/// One that was carried out, as a directive or by `_Pragma`.
struct Pragma {
  std::string_view text; ///< As it follows `#pragma`.
  Index inclusion = 0;
  Index offset = 0;
};

struct LineMark {
  Index offset = 0;
  Index line = 1;
  std::string name; ///< The value of `__FILE__`.
};

/// One reading of a project's file.
struct Inclusion {
  const FileText *file = nullptr;
  Index parent = none;
  Span in_parent;
  Index first_event = 0;
  std::vector<Include> includes;
  std::vector<Span> skipped; ///< By conditionals, with their directives.
  std::vector<LineMark> lines;
  std::vector<Span> found_headers; ///< Calls of `__has_include` that found one of the project's.
  /// The names that its text comes to when macros are expanded, by the offset of the call.
  std::vector<std::pair<Index, std::string_view>> reached;
  std::vector<Index> unstable; ///< Calls of macros such as `__COUNTER__`.
  /// Raw names that the parser never saw: in skipped branches, dropped arguments and pragmas, and
  /// in those macros of the source file that are never used.
  std::vector<const RawToken *> unparsed;
  std::vector<Index> chunks;

  [[nodiscard]] bool is_skipped(Index offset) const;
};

/// A token of the project's text, after preprocessing.
struct Token {
  std::string_view text;
  Index inclusion = 0;
  Span bytes;           ///< Its own, or those of the outermost macro call that it came from.
  Index spelled = none; ///< Where an edit would change it, and no string or pasted name with it.
  Index entity = none;
  bool spelled_in_main : 1 = false; ///< In a macro of the source file, and not among `bytes`.
  bool from_macro : 1 = false;
  bool is_name : 1 = false;
  bool is_local : 1 = false;  ///< It names a parameter, or something else of a function's own.
  bool is_member : 1 = false; ///< It names a member or a label.
};

/// A type without the names of its tags, which renaming would change.
struct Type {
  Digest shape = 0;
  std::vector<Index> tags;
};

enum class Kind : std::uint8_t {
  Function,
  Variable,
  Typedef,
  Tag,
  Enumerator,
  OldParameter, ///< Of a K&R definition, where a typedef of the same name would change the syntax.
};

/// Something with a name at file scope, or with linkage.
struct Entity {
  Kind kind = Kind::Function;
  std::string_view name;
  std::string_view symbol; ///< Its assembler label, or else its name.
  Type type;               ///< For a tag, its layout and the tags in that.
  Type core;               ///< What a function returns, or an array holds; otherwise its type.
  Digest unqualified = 0;  ///< The shape of a variable, or its elements, without `const`.
  std::uint64_t size = 0;
  std::uint64_t length = 0;       ///< Of an array.
  std::set<std::string> promises; ///< Attributes such as `nonnull`, which an optimiser relies on.
  std::string parameters;         ///< How each argument is passed.
  std::set<std::string> calls;    ///< The same for each call that had no prototype.
  std::string declarator;         ///< With `@` for the name. Empty if it needs the project's types.
  std::string pretty_name;        ///< What Clang makes of `__PRETTY_FUNCTION__` in it, if it asks.
  std::string_view section;       ///< Of a variable that names its own.
  /// For a static of a system header, whose tokens are not kept: its code with all that it uses,
  /// and the variables that this can write.
  Digest system_code = 0;
  NameSet system_state;
  Index place = none; ///< The token of its definition, or else of its first mention.
  bool is_system : 1 = false;
  bool is_external : 1 = false;
  bool is_builtin : 1 = false;
  bool is_incomplete : 1 = false; ///< Without members, a prototype, or an array's length.
  bool is_weak : 1 = false;
  bool is_root : 1 = false;    ///< An attribute keeps it, whether or not it is used.
  bool is_ordered : 1 = false; ///< A constructor, a destructor, or data in a section of its own.
  bool is_alias : 1 = false;
  bool is_const : 1 = false;
  bool is_always_inline : 1 = false;
  bool is_thread_local : 1 = false;
  bool has_label : 1 = false;
  /// A variable in use; a function with statics, or whose address is taken.
  bool has_identity : 1 = false;

  [[nodiscard]] bool is_symbol() const { return kind <= Kind::Variable; }
};

/// From the weakest claim on a name to the strongest.
enum class Strength : std::uint8_t { Mention, Inline, Weak, Tentative, Definition };

struct Declaration {
  Index entity = none;
  Index name = none;
  Index statement = none; ///< Its first token.
  Span body;              ///< The tokens of a function's or tag's braces, or of `= value`.
  Strength strength = Strength::Mention;
  bool in_block = false;
  bool is_old_style = false;  ///< A function without a prototype.
  bool is_incomplete = false; ///< A variable whose type has no size yet.
};

/// A declaration at file scope, or all those that one macro call makes.
struct Chunk {
  Span tokens;
  Index inclusion = 0; ///< The innermost that holds all of it.
  Span bytes;
  Span declarations;
};

struct SystemName {
  Kind kind = Kind::Function;
  Digest shape = 0;
  bool has_label = false;
};

/// Something that Clang rejects, though GCC may not.
struct Rejection {
  std::string message;
  Index token = none; ///< None in a system header.
};

struct UnitFacts {
  std::string name;                  ///< The source's path from the project's folder.
  llvm::StringSet<> texts;           ///< Holds what the views point to.
  std::vector<Inclusion> inclusions; ///< The source file is the first.
  std::vector<MacroEvent> events;
  std::unordered_set<std::string_view> macro_names; ///< Of the events.
  std::vector<Pragma> pragmas;
  std::vector<Token> tokens;
  std::map<Index, Digest> layouts; ///< Of each struct, union and enum, by its opening brace.
  /// Where each member of a system's struct lies that a token names, and those names.
  std::map<Index, std::uint64_t> member_offsets;
  std::unordered_set<std::string_view> system_members;
  std::vector<Entity> entities;
  std::vector<Declaration> declarations; ///< In the order of their names.
  std::vector<Chunk> chunks;
  std::vector<std::pair<std::string_view, SystemName>> system_names;
  std::set<std::string_view> assembly_words;
  std::multiset<std::string> warnings; ///< By their options.
  std::vector<Rejection> errors;
  bool uses_features_header = false;

  std::string_view keep(std::string_view text) { return texts.insert(text).first->getKey(); }
  [[nodiscard]] std::span<const Declaration> declarations_of(const Chunk &chunk) const {
    return std::span(declarations)
        .subspan(chunk.declarations.begin, chunk.declarations.end - chunk.declarations.begin);
  }
  [[nodiscard]] std::span<const Token> tokens_of(Span span) const {
    return std::span(tokens).subspan(span.begin, span.end - span.begin);
  }
  [[nodiscard]] Index chunk_of(Index token) const;
  [[nodiscard]] const Chunk &chunk_declaring(const Declaration &declaration) const {
    return chunks[chunk_of(declaration.name)];
  }
  [[nodiscard]] Index number_of(const Declaration &declaration) const {
    return static_cast<Index>(&declaration - declarations.data());
  }
  /// Whether the unit's own text declares an entity.
  [[nodiscard]] bool declares(Index entity) const {
    return std::ranges::find(declarations, entity, &Declaration::entity) != declarations.end();
  }
  /// The chunk of an inclusion that holds an offset, or none.
  [[nodiscard]] Index chunk_at(Index inclusion, Index offset) const;
  /// All the tokens that come from the same macro call as this one, or just itself.
  [[nodiscard]] Span call_of(Index token) const;
  /// The token after the bracket that closes the one at `open`.
  [[nodiscard]] Index after_brackets(Index open) const;
  /// Whether a token names something of a function's own, K&R parameters included.
  [[nodiscard]] bool is_local(const Token &token) const {
    return token.is_local ||
           (token.entity != none && entities[token.entity].kind == Kind::OldParameter);
  }
  [[nodiscard]] bool has_local(const Chunk &chunk, std::string_view word) const {
    return std::ranges::any_of(tokens_of(chunk.tokens), [&](const Token &token) {
      return token.text == word && is_local(token);
    });
  }
  /// Up to and with its semicolon.
  [[nodiscard]] Span statement_of(const Declaration &declaration) const;
  /// `file:line`
  [[nodiscard]] std::string where(Index token) const;
};

/// Whether the first mention of a function is a call, which a declaration can be put in front of.
bool is_implicit_call(const UnitFacts &facts, Index token);

inline bool is_attribute(std::string_view word) {
  return word == "__attribute__" || word == "__attribute";
}
inline bool is_assembly(std::string_view word) { return is_any(word, {"asm", "__asm", "__asm__"}); }
/// `weak` for `__weak__`.
std::string_view attribute_name(std::string_view word);

} // namespace tare::merge
