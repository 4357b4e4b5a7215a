// Carries renames into the text that this configuration does not compile.
//
// A name that stands in a skipped branch is changed by its spelling. One that a header's macro
// would bring in gets an alias around the declaration. Where neither is sure, an #error stops any
// build that comes to the branch.
#include "base/sorted.h"
#include "source/merge/edits.h"
#include "source/merge/macro_texts.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

class Carrier {
public:
  Carrier(const Plan &plan, Index unit, UnitEdits &result)
      : plan_(plan), unit_(unit), facts_(plan.units[unit]), result_(result) {
    for (Index index = 0; index < facts_.entities.size(); ++index) {
      if (const Entity &entity = facts_.entities[index];
          plan.identity(unit, index).name != entity.name && entity.kind != Kind::OldParameter) {
        renames_[{entity.kind == Kind::Tag, entity.name}] = {plan.identity(unit, index).name,
                                                             index};
      }
    }
    for (auto entry = plan.unparsed_renames.lower_bound({unit, ""});
         entry != plan.unparsed_renames.end() && entry->first.first == unit; ++entry) {
      renames_[{false, entry->first.second}] = {entry->second};
    }
  }

  void run() {
    if (renames_.empty()) {
      return;
    }
    macros_.add(facts_);
    for (Index at = facts_.tokens.size(); at-- > 0;) {
      if (const Index entity = facts_.tokens[at].entity;
          entity != none && plan_.identity(unit_, entity).name != facts_.entities[entity].name) {
        first_tokens_[entity] = at;
      }
    }
    plan_.for_each_kept_in(unit_,
                           [&](Index index, const Chunk &chunk) { carry_into(index, chunk); });
    for (Index index = 0; index < facts_.inclusions.size(); ++index) {
      for (const RawToken *token : facts_.inclusions[index].unparsed) {
        carry_to(index, *token);
      }
    }
  }

private:
  struct Rename {
    std::string name;
    Index entity = none;
  };

  /// A name that a macro gives only in another configuration.
  struct Hidden {
    std::string_view name;
    MacroText branch; ///< The skipped definition on the way to it, if there is one.
  };

  void find_hidden(std::string_view macro, bool is_skipped, MacroText branch,
                   std::set<std::pair<std::string_view, bool>> &entered,
                   std::vector<Hidden> &found) const {
    if (!entered.emplace(macro, is_skipped).second) {
      return;
    }
    macros_.for_each_name(macro, [&](const MacroText &text, std::string_view name) {
      const bool is_other = text.inclusion->is_skipped(text.directive->bytes.begin);
      // The source's own macros are edited.
      const bool is_shared = text.inclusion != facts_.inclusions.data();
      if ((is_skipped || is_other) &&
          (names_function(name) || (is_shared && renames_.contains({false, name})))) {
        found.push_back({name, is_other ? text : branch});
      }
      find_hidden(name, is_skipped || is_other, is_other ? text : branch, entered, found);
    });
  }

  const std::vector<Hidden> &hidden_in(std::string_view name, bool is_skipped) {
    const auto [entry, added] = hidden_[is_skipped ? 1 : 0].try_emplace(name);
    if (added) {
      std::set<std::pair<std::string_view, bool>> entered;
      find_hidden(name, is_skipped, {}, entered, entry->second);
      append(entry->second, is_skipped && names_function(name) ? std::vector{Hidden{name}}
                                                               : std::vector<Hidden>());
    }
    return entry->second;
  }

  void carry_into(Index index, const Chunk &chunk) {
    const Inclusion &inclusion = facts_.inclusions[chunk.inclusion];
    for (const RawToken &token : inclusion.file->tokens_in(chunk.bytes)) {
      if (!token.is_name || token.directive != none) {
        continue;
      }
      const bool is_skipped = inclusion.is_skipped(token.offset);
      for (const Hidden &hidden : hidden_in(token.text, is_skipped)) {
        if (names_function(hidden.name)) {
          keep_function_name(index, hidden.name);
          continue;
        }
        const Rename &rename = renames_.at({false, hidden.name});
        if (!is_in_scope(rename, chunk.tokens.end)) {
          continue;
        }
        if (can_alias(facts_, chunk, hidden.name, rename.entity)) {
          result_.frames[index].aliases[std::string(hidden.name)] = rename.name;
        } else if (is_skipped) {
          stop_branch(*inclusion.file, token.offset, hidden.name, rename);
        } else {
          stop_branch(*hidden.branch.inclusion->file, hidden.branch.directive->bytes.begin,
                      hidden.name, rename);
        }
      }
    }
  }

  void keep_function_name(Index index, std::string_view word) {
    const auto declarations = facts_.declarations_of(facts_.chunks[index]);
    const auto defines = [&](const Declaration &declaration) {
      return facts_.entities[declaration.entity].kind == Kind::Function &&
             !declaration.body.empty();
    };
    if (std::ranges::count_if(declarations, defines) == 1) {
      const Index function = std::ranges::find_if(declarations, defines)->entity;
      if (const std::string_view name = facts_.entities[function].name;
          name != plan_.identity(unit_, function).name) {
        alias_function_name(word, name, result_.frames[index]);
      }
    }
  }

  [[nodiscard]] bool is_in_scope(const Rename &rename, Index before_token) const {
    const auto first = first_tokens_.find(rename.entity);
    return first == first_tokens_.end() || first->second < before_token;
  }

  /// The token of the first mention, if a header has that.
  [[nodiscard]] const Token *in_header(const Rename &rename) const {
    const auto first = first_tokens_.find(rename.entity);
    return first == first_tokens_.end() || facts_.tokens[first->second].inclusion == 0
               ? nullptr
               : &facts_.tokens[first->second];
  }

  /// A header cannot mean what the source declares only after including it.
  [[nodiscard]] bool is_seen_from(Index inclusion, const Rename &rename) const {
    const auto first = first_tokens_.find(rename.entity);
    if (inclusion == 0 || in_header(rename) != nullptr) {
      return true;
    }
    while (facts_.inclusions[inclusion].parent != 0) {
      inclusion = facts_.inclusions[inclusion].parent;
    }
    return first != first_tokens_.end() &&
           facts_.tokens[first->second].bytes.begin < facts_.inclusions[inclusion].in_parent.begin;
  }

  /// Whether a block that is still open there, or its head, has a local of the token's name.
  [[nodiscard]] bool is_local_at(const Chunk &chunk, const RawToken &name) const {
    std::vector<bool> blocks{false};
    int parentheses = 0;
    bool in_head = false;
    for (const Token &token : facts_.tokens_of(chunk.tokens)) {
      if (token.inclusion == chunk.inclusion && token.bytes.begin > name.offset) {
        break;
      }
      parentheses += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
      if (token.text == "{") {
        blocks.push_back(std::exchange(in_head, false));
      } else if (token.text == "}" && blocks.size() > 1) {
        blocks.pop_back();
      } else if (token.text == ";" && parentheses == 0) {
        in_head = false;
      } else if (token.text == name.text && facts_.is_local(token)) {
        in_head = in_head || parentheses > 0;
        blocks.back() = blocks.back() || parentheses == 0;
      }
    }
    return std::ranges::count(blocks, true) != 0;
  }

  void carry_to(Index index, const RawToken &token) {
    const Inclusion &inclusion = facts_.inclusions[index];
    const FileText &file = *inclusion.file;
    const Index chunk = facts_.chunk_at(index, token.offset);
    const bool is_skipped = inclusion.is_skipped(token.offset);
    const auto found = renames_.find(
        {&token != file.tokens.data() && introduces_tag((&token)[-1].text), token.text});
    if (found == renames_.end()) {
      for (const Hidden &hidden : is_skipped &&chunk == none && token.directive == none
                                      ? hidden_in(token.text, true)
                                      : std::vector<Hidden>()) {
        if (const auto inner = renames_.find({false, hidden.name});
            inner != renames_.end() && is_seen_from(index, inner->second)) {
          stop_branch(file, token.offset, hidden.name, inner->second);
        }
      }
      return;
    }
    const Rename &rename = found->second;
    if (!is_seen_from(index, rename)) {
      return;
    }
    const bool is_shadowed =
        chunk != none && !found->first.first && facts_.has_local(facts_.chunks[chunk], token.text);
    if (is_shadowed && is_local_at(facts_.chunks[chunk], token)) {
      return;
    }
    // A header's text outside its declarations is written once, but each unit has its own statics.
    const bool is_per_unit = index != 0 && chunk == none && in_header(rename) != nullptr &&
                             facts_.entities[rename.entity].is_symbol() &&
                             !facts_.entities[rename.entity].is_external &&
                             plan_.identity(unit_, rename.entity).is_live;
    if (is_skipped && (is_shadowed || is_per_unit)) {
      stop_branch(file, token.offset, token.text, rename);
    } else if (!is_shadowed) {
      result_.edits[index].push_back({token.bytes(), rename.name});
    }
  }

  void stop_branch(const FileText &file, Index offset, std::string_view name,
                   const Rename &rename) {
    std::vector<Index> open;
    for (const Directive &directive : file.directives_in({0, offset})) {
      if (directive.is_conditional() && !directive.opens() && !open.empty()) {
        open.pop_back();
      }
      if (directive.is_conditional() && directive.name != "endif") {
        open.push_back(directive.bytes.end);
      }
    }
    if (!open.empty()) {
      result_.stops.push_back(
          {&file, open.back(),
           fmt::format(
               R"(#error "tare merge did not analyse this branch, and {} may have to be {} here")",
               name, rename.name)});
    }
  }

  const Plan &plan_;
  Index unit_;
  const UnitFacts &facts_;
  UnitEdits &result_;
  MacroTexts macros_;
  std::map<std::pair<bool, std::string_view>, Rename> renames_; ///< By whether it is a tag.
  std::map<Index, Index> first_tokens_;                         ///< Of the renamed entities.
  /// By whether the macro is called in a skipped branch.
  std::array<std::unordered_map<std::string_view, std::vector<Hidden>>, 2> hidden_;
};

} // namespace

void edit_unanalysed_text(const Plan &plan, Index unit, UnitEdits &result) {
  Carrier(plan, unit, result).run();
}

} // namespace tare::merge
