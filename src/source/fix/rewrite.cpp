#include "source/fix/rewrite.h"

#include "base/names.h"
#include "base/sorted.h"
#include "source/fix/requirements.h"

#include <fmt/core.h>

namespace tare::fix {
namespace {

constexpr std::string_view hidden = "__attribute__((visibility(\"hidden\"))) ";

Index end_of(const RawToken &token) { return token.bytes().end; }

std::span<const RawToken> specifiers_of(const Object &object) {
  return object.place.file->tokens_in({object.spelling.whole.begin, object.place.offset});
}

void put_in_order(std::vector<Change> &changes) {
  sort_by(changes,
          [](const Change &change) { return std::pair(change.bytes.begin, change.bytes.end); });
}

/// Takes a keyword out, with the blanks after it.
void drop(const Object &object, std::string_view keyword, std::vector<Change> &changes) {
  for (const RawToken &token : specifiers_of(object)) {
    if (token.text == keyword) {
      const auto end = object.place.file->text.find_first_not_of(" \t", end_of(token));
      changes.push_back({{token.offset, static_cast<Index>(end)}, ""});
    }
  }
}

bool has_specifier(const Object &object, Choices words) {
  return std::ranges::any_of(specifiers_of(object),
                             [&](const RawToken &token) { return is_any(token.text, words); });
}

/// Puts the words where `static` is, or else in front.
void give_storage(const Object &object, const std::string &words, std::vector<Change> &changes) {
  const std::size_t before = changes.size();
  drop(object, "static", changes);
  if (changes.size() == before) {
    changes.push_back({{object.spelling.whole.begin, object.spelling.whole.begin}, ""});
  }
  Change &change = changes.back();
  const bool ends_line = !change.bytes.empty() &&
                         is_any(object.place.file->text.substr(change.bytes.end, 1), {"\r", "\n"});
  change.text = ends_line ? llvm::StringRef(words).rtrim().str() : words;
}

/// From the start of the definition to the end of its declarator.
Span declarator_of(const Object &object) {
  const Span before{object.spelling.whole.begin, object.spelling.initialiser};
  return {before.begin, end_of(object.place.file->tokens_in(before).back())};
}

/// Puts the words in place of all that stands before the name, but for its comments.
Change with_specifiers(const Object &object, std::string words) {
  const auto specifiers = specifiers_of(object);
  for (std::size_t index = 1; index < specifiers.size(); ++index) {
    const std::string_view gap =
        object.place.file->slice({end_of(specifiers[index - 1]), specifiers[index].offset});
    words += gap.find('/') != std::string_view::npos ? gap : "";
  }
  return {{specifiers.front().offset, end_of(specifiers.back())}, words};
}

std::vector<Change> without_constexpr(const Object &object) {
  const Spelling &spelling = object.spelling;
  const auto specifiers = specifiers_of(object);
  std::vector<Change> changes;
  for (const std::string_view keyword : {"inline", "constinit"}) {
    drop(object, keyword, changes);
  }
  if (const auto keyword = std::ranges::find(specifiers, "constexpr", &RawToken::text);
      keyword != specifiers.end()) {
    const bool is_pointer = specifiers.back().text == "*";
    const bool is_const =
        !is_pointer &&
        (spelling.type.empty() ? specifiers.back().text == "const"
                               : std::ranges::any_of(specifiers, [&](const RawToken &token) {
                                   return token.text == "const" &&
                                          !spelling.type.contains(token.offset);
                                 }));
    if (is_pointer || is_const) {
      drop(object, "constexpr", changes);
    } else {
      changes.push_back({keyword->bytes(), "const"});
    }
    if (is_pointer) {
      const Index star = end_of(specifiers.back());
      changes.push_back({{star, star}, star == object.place.offset ? "const " : " const"});
    }
  }
  return changes;
}

/// What a declaration and its definition share: a const type and a bound that are spelled out.
std::vector<Change> spelled_out(const Object &object, const Choice &choice) {
  const Spelling &spelling = object.spelling;
  std::vector<Change> changes =
      choice.changes_type() ? std::vector{with_specifiers(object, "const char* const")}
      : spelling.deduced.empty()
          ? without_constexpr(object)
          : std::vector{with_specifiers(object, spelling.deduced.ends_with('*')
                                                    ? spelling.deduced + "const"
                                                    : "const " + spelling.deduced)};
  const auto rest = object.place.file->tokens_in({object.place.offset, spelling.initialiser});
  if (rest.size() > 2 && rest[1].text == "[" && rest[2].text == "]") {
    changes.push_back({{rest[2].offset, rest[2].offset}, std::to_string(spelling.bound)});
  }
  return changes;
}

std::string_view indent_of(const Object &object) {
  const FileText &file = *object.place.file;
  const Index start = file.line_starts[file.line_at(object.spelling.whole.begin) - 1];
  return std::string_view(file.text).substr(start,
                                            file.text.find_first_not_of(" \t", start) - start);
}

/// Lines that stand in the scopes of their objects.
class Definitions {
public:
  void add(const Object &object, const std::string &definition) {
    enter(object.spelling.scopes);
    text_.append(indent_of(object)).append(definition).append(";\n");
  }

  /// With the line ends of the file that they go into.
  std::string finish(const FileText &home, Index offset) {
    enter({});
    const bool has_returns = home.text.find("\r\n") != std::string::npos;
    std::string text = offset > 0 && home.text[offset - 1] != '\n' ? "\n\n" : "\n";
    for (const char letter : text_) {
      text.append(letter == '\r' ? 0 : 1, letter);
    }
    for (std::size_t at = text.find('\n'); has_returns && at != std::string::npos;
         at = text.find('\n', at + 2)) {
      text.insert(at, "\r");
    }
    return text;
  }

private:
  void enter(const Words &scopes) {
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(open_, scopes).in1 - open_.begin());
    for (; open_.size() > shared; open_.pop_back()) {
      text_ += fmt::format("}} // {}\n", open_.back());
    }
    for (const std::string &scope : std::span(scopes).subspan(shared)) {
      text_ += open_.emplace_back(scope) + " {\n";
    }
  }

  Words open_;
  std::string text_;
};

class Rewriter {
public:
  Rewriter(const Plan &plan, const Facts &facts) : plan_(plan), facts_(facts) {}

  Changes run() {
    std::vector<std::pair<const Object *, Home>> moved;
    for (const auto &[key, choice] : plan_) {
      const Object &object = facts_.objects.at(key);
      if (choice.changes_type()) {
        change_type(object, choice);
      } else if (choice.remedy == Remedy::Inline) {
        make_inline(object, choice);
      }
      if (choice.home.file != nullptr) {
        moved.emplace_back(&object, choice.home);
      }
    }
    for (auto &[file, changes] : changes_) {
      put_in_order(changes);
    }
    sort_by(moved, [](const auto &entry) {
      const auto &[object, home] = entry;
      return std::pair(Spot{home.file, home.offset}, object->positions.at(home.unit));
    });
    std::map<Spot, Definitions> homes;
    Changes declarations;
    for (const auto &[object, home] : moved) {
      homes[{home.file, home.offset}].add(
          *object, object->shape == Shape::Function
                       ? declare_function(*object)
                       : move_out(*object, declarations[object->place.file]));
    }
    for (auto &[spot, definitions] : homes) {
      declarations[spot.file].push_back(
          {{spot.offset, spot.offset}, definitions.finish(*spot.file, spot.offset)});
    }
    for (auto &[file, directive] : find_missing_includes(plan_, facts_)) {
      // An edit of the definition may start at the same offset, and must follow the directive.
      changes_[file].insert(changes_[file].begin(), std::move(directive));
      put_in_order(changes_[file]);
    }
    for (auto &[file, more] : declarations) {
      append(changes_[file], more);
      put_in_order(changes_[file]);
    }
    std::erase_if(changes_, [](const auto &entry) { return entry.second.empty(); });
    return std::move(changes_);
  }

private:
  void make_inline(const Object &object, const Choice &choice) {
    const bool has_it = has_specifier(object, {"inline", "__inline", "__inline__"}) ||
                        (object.shape == Shape::Function && has_specifier(object, {"constexpr"}));
    give_storage(object,
                 fmt::format("{}{}", has_it ? "" : "inline ", choice.is_hidden ? hidden : ""),
                 changes_[object.place.file]);
  }

  void change_type(const Object &object, const Choice &choice) {
    const bool is_view = choice.remedy == Remedy::View;
    const std::string storage = choice.is_inline
                                    ? fmt::format("inline {}", choice.is_hidden ? hidden : "")
                                : object.spelling.is_static ? "static "
                                                            : "";
    std::vector<Change> &changes = changes_[object.place.file];
    if (choice.home.file == nullptr) {
      changes.push_back(
          with_specifiers(object, storage + (is_view                ? "constexpr std::string_view"
                                             : choice.has_constexpr ? "constexpr const char*"
                                                                    : "const char* const")));
    }
    append(changes, object.spelling.to_literals.value_or(std::vector<Change>()));
    for (const auto &[spot, use] : facts_.uses_of(object)) {
      append(changes_[spot.file],
             (is_view ? use.as_view : use.as_pointer).value_or(Adaptation()).changes);
    }
  }

  /// In C, one source must ask for the body of an inline function.
  static std::string declare_function(const Object &object) {
    std::vector<Change> changes;
    give_storage(object, "extern ", changes);
    return changed_text(*object.place.file, declarator_of(object), changes);
  }

  /// Leaves a declaration in the header, and returns the definition.
  std::string move_out(const Object &object, std::vector<Change> &in_header) {
    const FileText &file = *object.place.file;
    const Span declarator = declarator_of(object);
    const Span initialiser{declarator.end, object.spelling.whole.end};
    const Choice &choice = plan_.at(object.key);
    const std::string storage = fmt::format("extern {}", choice.is_hidden ? hidden : "");
    std::vector<Change> defining = spelled_out(object, choice);
    std::vector<Change> declaring = defining;
    if (choice.changes_type() || !object.spelling.deduced.empty()) {
      declaring.front().text.insert(0, storage);
    } else {
      give_storage(object, storage, declaring);
      drop(object, "static", defining);
    }
    put_in_order(defining);
    append(in_header, declaring);
    in_header.push_back({initialiser, ""});
    std::vector<Change> &uses = changes_[&file];
    const auto start = [](const Change &change) { return change.bytes.begin; };
    const auto first = std::ranges::lower_bound(uses, initialiser.begin, {}, start);
    const auto last = std::ranges::upper_bound(uses, initialiser.end, {}, start);
    const std::string value = changed_text(file, initialiser, {first, last});
    uses.erase(first, last);
    const std::string name(without_scope(object.name));
    return std::string(file.slice(object.spelling.alignment)) +
           (object.spelling.defines_type ? fmt::format("__typeof__({0}) {0}", name)
                                         : changed_text(file, declarator, defining)) +
           value;
  }

  const Plan &plan_;
  const Facts &facts_;
  Changes changes_;
};

} // namespace

Changes changes_for(const Plan &plan, const Facts &facts) { return Rewriter(plan, facts).run(); }

std::string changed_text(const FileText &file, Span bytes, std::span<const Change> changes) {
  std::string text;
  Index at = bytes.begin;
  for (const Change &change : changes) {
    text.append(file.text, at, std::max(change.bytes.begin, at) - at).append(change.text);
    at = std::max(change.bytes.end, at);
  }
  return text.append(file.text, at, bytes.end - at);
}

std::string copy_name(const Object &object) { return fmt::format("tare_copy_{:x}", object.key); }

std::string with_copies(const Home &home, const std::vector<const Object *> &objects) {
  Definitions definitions;
  for (const Object *object : objects) {
    const Index name = object->place.offset;
    const Change renaming =
        object->spelling.defines_type
            ? Change{declarator_of(*object),
                     fmt::format("static __typeof__({}) {}", without_scope(object->name),
                                 copy_name(*object))}
            : Change{{name, name + static_cast<Index>(without_scope(object->name).size())},
                     copy_name(*object)};
    definitions.add(*object,
                    changed_text(*object->place.file, object->spelling.whole, {&renaming, 1}));
  }
  return home.file->text.substr(0, home.offset) + definitions.finish(*home.file, home.offset);
}

bool has_plain_specifiers(const Object &object) {
  return !object.spelling.type.empty() &&
         std::ranges::all_of(specifiers_of(object), [&](const RawToken &token) {
           return is_any(token.text, {"static", "const", "inline"}) ||
                  object.spelling.type.contains(token.offset);
         });
}

bool is_defined_alike(const Object &object, Spot name) {
  const auto own =
      object.place.file->tokens_in({object.spelling.whole.begin, object.spelling.initialiser + 1});
  const std::size_t before = specifiers_of(object).size();
  const std::size_t at = name.file->tokens_in({0, name.offset}).size();
  return at >= before && at - before + own.size() <= name.file->tokens.size() &&
         std::ranges::equal(own, std::span(name.file->tokens).subspan(at - before, own.size()), {},
                            &RawToken::text, &RawToken::text);
}

} // namespace tare::fix
