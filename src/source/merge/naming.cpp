// Gives a new name to whatever would collide, and to nothing else.
#include "base/sorted.h"
#include "source/merge/chunks.h"
#include "source/merge/plan.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <unordered_map>

namespace tare::merge {
namespace {

/// Compilers make up calls to these, which a static of the same name would catch.
bool is_called_implicitly(std::string_view name) {
  return is_any(name,
                {"memcpy", "memmove", "memset", "memcmp",  "bcmp",  "memchr", "strlen", "strcpy",
                 "stpcpy", "strchr",  "puts",   "putchar", "fputs", "fputc",  "fwrite", "calloc",
                 "sincos", "sincosf", "sqrt",   "sqrtf",   "exp2",  "exp2f",  "ldexp",  "abort"});
}

std::string as_identifier(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  text.erase(0, text.find_first_not_of('_'));
  return text.empty() || llvm::isDigit(text.front()) ? "unit_" + text : text;
}

/// The name that raw text calls, or declares after `static` or `extern`; null if none can be told.
const RawToken *declared_by(const FileText &file, const RawToken *start) {
  const RawToken *last = &file.tokens.back();
  const RawToken *name = start;
  for (int depth = 0; is_any(start->text, {"static", "extern"}) && name + 1 < last; ++name) {
    const bool opens_declarator = name[1].text == "(" && name[2].text == "*";
    depth += name->text == "(" && (depth > 0 || is_attribute(name[-1].text)) ? 1
             : name->text == ")" && depth > 0                                ? -1
                                                                             : 0;
    if (depth == 0 && !is_attribute(name->text) && !opens_declarator &&
        is_any(name[1].text, {"(", ")", "[", "=", ";", ",", "{"})) {
      break;
    }
  }
  const bool is_own_word =
      name->is_name && !name->text.starts_with("__") && !introduces_tag(name->text) &&
      !is_any(name->text,
              {"typeof", "_Alignas", "_Atomic", "int", "void", "char", "long", "unsigned"});
  return is_own_word && name != last && name[1].text != "{" &&
                 (name != start || name[1].text == "(")
             ? name
             : nullptr;
}

/// For a token in a skipped branch: whether that has opened a block by then.
bool is_in_braces(const Inclusion &inclusion, const RawToken &token) {
  const auto before = inclusion.file->tokens_in(
      {last_at_or_before(inclusion.skipped, token.offset, &Span::begin)->begin, token.offset});
  return std::ranges::count(before, "{", &RawToken::text) >
         std::ranges::count(before, "}", &RawToken::text);
}

class Namer {
public:
  Namer(Plan &plan, const Lessons &lessons) : plan_(plan), lessons_(lessons) {
    std::unordered_set<const FileText *> files;
    for (const UnitFacts &facts : plan.units) {
      for (const auto &[name, declared] : facts.system_names) {
        (declared.kind == Kind::Tag ? system_tags_ : system_ordinary_).try_emplace(name, declared);
      }
      in_assembly_.insert(facts.assembly_words.begin(), facts.assembly_words.end());
      for (const auto &text : facts.texts) {
        taken_.insert(text.getKey());
      }
      for (const Inclusion &inclusion : facts.inclusions) {
        for (const RawToken &token : files.insert(inclusion.file).second
                                         ? std::span(inclusion.file->tokens)
                                         : std::span<const RawToken>()) {
          taken_.insert(token.text);
        }
      }
    }
  }

  void run() {
    note_unparsed_declarations();
    std::map<std::pair<bool, std::string>, std::vector<Identity *>> groups;
    for (Identity &identity : plan_.identities) {
      if (identity.is_live && !identity.name.empty()) {
        groups[{plan_.entity(identity).kind == Kind::Tag, identity.name}].push_back(&identity);
      }
      if (identity.is_live && identity.is_external) {
        symbols_.emplace(identity.symbol);
      }
    }
    for (auto &[key, group] : groups) {
      settle(group);
    }
    for (Identity &identity : plan_.identities) {
      if (identity.is_live && !identity.is_external && plan_.entity(identity).has_label) {
        identity.changes_label = !symbols_.emplace(identity.symbol).second ||
                                 groups.contains({false, std::string(identity.symbol)});
        if (identity.changes_label && identity.name == identity.symbol) {
          rename(identity);
        }
      }
    }
  }

private:
  /// A branch that is not compiled may declare a name that another unit has as a static.
  void note_unparsed_declarations() {
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      const UnitFacts &facts = plan_.units[unit];
      const Inclusion &source = facts.inclusions.front();
      std::unordered_set<std::string_view> own;
      for (const Entity &entity : facts.entities) {
        own.insert(entity.name);
      }
      for (const RawToken *token : source.unparsed) {
        const RawToken *name =
            source.is_skipped(token->offset) ? declared_by(*source.file, token) : nullptr;
        const bool is_local =
            token->text == "static" && name != nullptr &&
            (facts.chunk_at(0, token->offset) != none || is_in_braces(source, *token));
        if (name != nullptr && !is_local && !own.contains(name->text) &&
            !facts.macro_names.contains(name->text)) {
          unparsed_[name->text].emplace_back(unit, token->text == "static");
        }
      }
    }
    std::unordered_set<std::string_view> names;
    for (const Identity &identity : plan_.identities) {
      names.insert(identity.is_external ? std::string_view(identity.name) : "");
    }
    for (const auto &[name, users] : unparsed_) {
      for (const auto &[unit, is_static] : users) {
        const bool collides =
            std::ranges::any_of(users,
                                [own = unit](const auto &user) { return user.first != own; }) ||
            names.contains(name);
        if (is_static && collides && !plan_.unparsed_renames.contains({unit, name})) {
          plan_.unparsed_renames[{unit, name}] = fresh_name(unit, name);
        }
      }
    }
  }

  /// Whether the merged file's system headers declare the name as something else.
  [[nodiscard]] bool clashes_with_system(const Identity &identity) const {
    const Entity &entity = plan_.entity(identity);
    if (identity.is_system) {
      return lessons_.displaced.contains(identity.digest);
    }
    const auto &known = entity.kind == Kind::Tag ? system_tags_ : system_ordinary_;
    const auto found = known.find(identity.name);
    if (found == known.end()) {
      return lessons_.system_names.contains(identity.name) ||
             (entity.is_symbol() && (!identity.is_external || identity.becomes_static) &&
              (is_called_implicitly(identity.name) ||
               taken_.contains("__builtin_" + identity.name)));
    }
    if (entity.kind == Kind::OldParameter) {
      return found->second.kind == Kind::Typedef;
    }
    const bool agrees = found->second.kind == entity.kind &&
                        found->second.shape == entity.type.shape && !found->second.has_label;
    const bool is_opaque = entity.kind == Kind::Tag && !identity.definition &&
                           entity.is_incomplete && !is_completed(identity);
    return !is_opaque &&
           !(agrees &&
             (entity.kind == Kind::Typedef ? entity.type.tags.empty()
                                           : identity.is_external && !identity.becomes_static)) &&
           !(entity.is_builtin && identity.is_external && entity.place != none &&
             !identity.definition &&
             !plan_.units[identity.first.unit].declares(identity.first.index));
  }

  [[nodiscard]] bool is_completed(const Identity &identity) const {
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      for (const Declaration &declaration : plan_.units[unit].declarations) {
        if (declaration.strength == Strength::Definition &&
            &plan_.identity(unit, declaration.entity) == &identity) {
          return true;
        }
      }
    }
    return false;
  }

  void settle(std::vector<Identity *> &group) {
    std::ranges::stable_sort(group, std::greater(), [&](const Identity *identity) {
      return std::tuple(identity->is_system && !clashes_with_system(*identity), identity->is_pinned,
                        identity->is_external && identity->view_of == none,
                        plan_.entity(*identity).kind != Kind::OldParameter);
    });
    const Identity *keeper = nullptr;
    for (Identity *identity : group) {
      const Entity &entity = plan_.entity(*identity);
      const bool is_parameter = entity.kind == Kind::OldParameter;
      const bool is_static = entity.is_symbol() && !identity->is_external && !identity->is_system;
      const bool loses =
          clashes_with_system(*identity) || lessons_.keywords.contains(identity->name) ||
          (keeper != nullptr && (!is_parameter || plan_.entity(*keeper).kind == Kind::Typedef)) ||
          (is_static && !identity->is_pinned &&
           (unparsed_.contains(identity->name) || in_assembly_.contains(identity->name) ||
            (!entity.has_label && symbols_.contains(identity->name))));
      if (loses && identity->is_pinned && !identity->is_external) {
        throw cannot_merge(
            fmt::format("assembly names the static {} of {}, and {} has that name too",
                        identity->name, plan_.where(identity->first),
                        keeper == nullptr ? "a system header" : plan_.where(keeper->first)),
            plan_.units[identity->first.unit]);
      }
      if (loses && keeper != nullptr && keeper->is_pinned && !keeper->is_external &&
          identity->is_external && !identity->becomes_static) {
        throw cannot_merge(
            fmt::format("assembly names the static {} of {}, and {} has a symbol of that name",
                        keeper->name, plan_.where(keeper->first), plan_.where(identity->first)),
            plan_.units[keeper->first.unit]);
      }
      if (loses && !(identity->is_system && !entity.is_symbol())) {
        rename(*identity);
      } else if (!is_parameter && keeper == nullptr) {
        keeper = identity;
      }
    }
  }

  std::string fresh_name(Index unit, std::string_view name) {
    const fs::path source = plan_.units[unit].name;
    const std::string stem = as_identifier(source.stem());
    const bool shouts = std::ranges::none_of(name, llvm::isLower) && name.size() > 1;
    for (unsigned attempt = 0;; ++attempt) {
      std::string prefix = attempt == 1 && source.has_parent_path()
                               ? as_identifier(source.parent_path().filename()) + "_" + stem
                           : attempt > 1 ? fmt::format("{}{}", stem, attempt)
                                         : stem;
      std::string fresh = fmt::format("{}_{}", shouts ? llvm::StringRef(prefix).upper() : prefix,
                                      llvm::StringRef(name).ltrim('_').str());
      if (!taken_.contains(fresh) && !lessons_.system_names.contains(fresh) &&
          given_.insert(fresh).second) {
        return fresh;
      }
    }
  }

  void rename(Identity &identity) {
    identity.name = fresh_name(identity.first.unit, identity.name);
  }

  Plan &plan_;
  const Lessons &lessons_;
  std::unordered_map<std::string_view, SystemName> system_ordinary_;
  std::unordered_map<std::string_view, SystemName> system_tags_;
  std::unordered_set<std::string_view> taken_;
  std::unordered_set<std::string_view> in_assembly_;
  NameSet given_;
  NameSet symbols_;
  /// The units that mention a name only in branches that are not compiled, and whether as a static.
  std::map<std::string_view, std::vector<std::pair<Index, bool>>> unparsed_;
};

} // namespace

void choose_names(Plan &plan, const Lessons &lessons) { Namer(plan, lessons).run(); }

} // namespace tare::merge
