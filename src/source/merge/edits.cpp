// A name is changed where it is written, if that changes nothing else. If it comes out of a shared
// macro, or is also turned into a string, a macro stands in for it while the declaration is read.
// Only where that fails too is the call of the macro written out.
#include "source/merge/edits.h"

#include "base/sorted.h"
#include "source/moment.h"

#include <llvm/ADT/StringExtras.h>

namespace tare::merge {
namespace {

class Editor {
public:
  Editor(const Plan &plan, Index unit, const Lessons &lessons, UnitEdits &result)
      : plan_(plan), unit_(unit), facts_(plan.units[unit]), lessons_(lessons), result_(result),
        changes_(result.tokens) {}

  void run() {
    result_.edits.resize(facts_.inclusions.size());
    find_disputed_spellings();
    plan_.for_each_kept_in(unit_,
                           [&](Index index, const Chunk &chunk) { write_changes(index, chunk); });
  }

private:
  static std::pair<Index, Index> spelling_of(const Token &token) {
    return {token.spelled_in_main ? 0 : token.inclusion, token.spelled};
  }

  /// One spelling can give several tokens, which must all want the same change.
  void find_disputed_spellings() {
    std::map<std::pair<Index, Index>, std::string_view> wanted;
    plan_.for_each_kept_in(unit_, [&](Index, const Chunk &chunk) {
      for (Index at = chunk.tokens.begin; at < chunk.tokens.end; ++at) {
        if (const Token &token = facts_.tokens[at];
            token.from_macro && token.is_name && token.spelled != none) {
          const auto change = changes_.find(at);
          const std::string_view text =
              change != changes_.end() && change->second.means == Means::Rename
                  ? *change->second.instead
                  : token.text;
          if (wanted.try_emplace(spelling_of(token), text).first->second != text) {
            disputed_.insert(spelling_of(token));
          }
        }
      }
    });
  }

  void write_changes(Index index, const Chunk &chunk) {
    for (Index at = chunk.tokens.begin; at < chunk.tokens.end;) {
      const Token &token = facts_.tokens[at];
      const Span call = token.from_macro ? facts_.call_of(at) : Span{at, at + 1};
      const std::vector<Index> &unstable = facts_.inclusions[token.inclusion].unstable;
      bool writes_out =
          lessons_.expanded.contains({unit_, at}) ||
          std::ranges::any_of(unstable, [&](Index offset) { return token.bytes.contains(offset); });
      std::vector<std::pair<Index, Edit>> edits;
      for (auto entry = changes_.lower_bound(at);
           entry != changes_.end() && entry->first < call.end && !writes_out; ++entry) {
        const auto &[place, change] = *entry;
        const Token &changed = facts_.tokens[place];
        if (!change.before.empty()) {
          writes_out = place != call.begin;
          edits.emplace_back(token.inclusion,
                             Edit{{token.bytes.begin, token.bytes.begin}, change.before + " "});
        }
        if (!change.instead || change.means == Means::Alias) {
          continue;
        }
        if (!changed.from_macro) {
          edits.emplace_back(token.inclusion, Edit{changed.bytes, *change.instead});
        } else if (change.means == Means::Rename && changed.spelled != none &&
                   !disputed_.contains(spelling_of(changed))) {
          edits.emplace_back(
              spelling_of(changed).first,
              Edit{{changed.spelled, changed.spelled + static_cast<Index>(changed.text.size())},
                   *change.instead});
        } else if (change.means == Means::Rename && changed.is_name &&
                   can_alias(facts_, chunk, changed.text, changed.entity)) {
          result_.frames[index].aliases[std::string(changed.text)] = *change.instead;
        } else {
          writes_out = true;
        }
      }
      for (const auto &[inclusion, edit] :
           writes_out
               ? std::vector{std::pair(token.inclusion, Edit{token.bytes, written_out(call)})}
               : edits) {
        add(inclusion, edit);
      }
      at = call.end;
    }
  }

  [[nodiscard]] std::string written_out(Span call) const {
    Words words;
    for (Index at = call.begin; at < call.end; ++at) {
      const auto change = changes_.find(at);
      std::string word(facts_.tokens[at].text);
      word = word == fixed_date ? "__DATE__" : word == fixed_time ? "__TIME__" : word;
      if (change != changes_.end()) {
        words.push_back(change->second.before);
        word = change->second.instead.value_or(word);
      }
      words.push_back(std::move(word));
    }
    return spaced(words);
  }

  /// Neighbouring removals become one, so that no gaps are left between them.
  void add(Index inclusion, Edit edit) {
    std::vector<Edit> &edits = result_.edits[inclusion];
    const FileText &file = *facts_.inclusions[inclusion].file;
    if (!edit.bytes.empty() && !edited_.emplace(inclusion, edit.bytes.begin).second) {
      return;
    }
    if (edit.text.empty() && !edits.empty() && !edits.back().bytes.empty() &&
        edits.back().bytes.end <= edit.bytes.begin &&
        file.tokens_in({edits.back().bytes.end, edit.bytes.begin}).empty()) {
      edits.back().bytes.end = edit.bytes.end;
    } else {
      edits.push_back(std::move(edit));
    }
  }

  const Plan &plan_;
  Index unit_;
  const UnitFacts &facts_;
  const Lessons &lessons_;
  UnitEdits &result_;
  const TokenChanges &changes_;
  std::set<std::pair<Index, Index>> disputed_;
  std::set<std::pair<Index, Index>> edited_;
};

} // namespace

std::string spaced(const Words &tokens) {
  std::string text;
  for (const std::string &word : tokens) {
    const bool is_tight =
        text.empty() || word.empty() || is_any(word, {",", ";", ")", "]", "["}) ||
        text.ends_with('(') || text.ends_with('[') ||
        (text.ends_with(" *") && (llvm::isAlpha(word.front()) || word.front() == '_')) ||
        (word == "(" && (llvm::isAlnum(text.back()) || text.ends_with('_')));
    text.append(is_tight ? "" : " ").append(word);
  }
  return text;
}

bool can_alias(const UnitFacts &facts, const Chunk &chunk, std::string_view name, Index entity) {
  return !facts.macro_names.contains(name) &&
         std::ranges::all_of(facts.tokens_of(chunk.tokens), [&](const Token &token) {
           return token.text != name || token.entity == entity;
         });
}

void edit_text(const Plan &plan, Index unit, const Lessons &lessons, UnitEdits &result) {
  Editor(plan, unit, lessons, result).run();
}

} // namespace tare::merge
