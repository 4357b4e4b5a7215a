#include "source/merge/check.h"

#include "base/sorted.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

/// Names under one -std, and keywords or macros under another.
bool is_reserved_by_some(std::string_view name) {
  return is_any(name, {"inline", "restrict", "asm", "typeof", "linux", "unix", "i386", "bool",
                       "true", "false", "nullptr", "constexpr", "static_assert", "alignas",
                       "alignof", "thread_local"});
}

class Checker {
public:
  Checker(const Plan &plan, const std::vector<UnitEdits> &edits, const UnitFacts &merged,
          Lessons &lessons)
      : plan_(plan), edits_(edits), merged_(merged), lessons_(lessons),
        became_(plan.identities.size(), none), came_from_(merged.entities.size(), none) {}

  bool run(const Draft &draft) {
    learn_system_names();
    std::set<Ref> placed;
    Index at = 0;
    Ref last{0, none};
    for (const Placement &placement : draft.placements) {
      const Index first = at;
      while (at < merged_.tokens.size() && merged_.tokens[at].bytes.begin < placement.bytes.end) {
        ++at;
      }
      last = placement.chunk ? placement.chunk : last;
      if (first < at && merged_.tokens[first].bytes.begin < placement.bytes.begin) {
        report_stray(first, last);
      } else if (placement.chunk) {
        compare(placement.chunk, {first, at});
        placed.insert(placement.chunk);
      }
    }
    if (at < merged_.tokens.size()) {
      report_stray(at, last);
    }
    plan_.for_each_kept([&](Index unit, const UnitFacts &facts, const Chunk &chunk) {
      if (!placed.contains({unit, static_cast<Index>(&chunk - facts.chunks.data())})) {
        fail(unit, fmt::format("the declaration at {} has no place in one file",
                               facts.where(chunk.tokens.begin)));
      }
    });
    compare_inlining();
    compare_system_statics();
    for (const Rejection &error : merged_.errors) {
      judge(error, draft);
    }
    if (!has_learnt_ && failure_) {
      throw Error(*failure_);
    }
    return !has_learnt_;
  }

private:
  void fail(Index unit, const std::string &cause) {
    failure_ = failure_.value_or(cannot_merge(cause, plan_.units[unit]));
  }

  void report_stray(Index token, Ref near) {
    const UnitFacts &facts = plan_.units[near.unit];
    fail(near.unit,
         fmt::format(
             "`{}` near {} would be compiled, and was not before", merged_.tokens[token].text,
             facts.where(near.index == none ? none : facts.chunks[near.index].tokens.begin)));
  }

  /// With the features of all units, the system's headers can declare names that no unit saw.
  void learn_system_names() {
    std::unordered_set<std::string_view> known;
    for (const UnitFacts &facts : plan_.units) {
      for (const auto &[name, declared] : facts.system_names) {
        known.insert(name);
      }
    }
    std::unordered_set<std::string_view> own;
    for (const Identity &identity : plan_.identities) {
      own.insert(identity.is_live && !identity.is_system ? std::string_view(identity.name) : "");
    }
    for (const auto &[name, declared] : merged_.system_names) {
      has_learnt_ |=
          !known.contains(name) && own.contains(name) && lessons_.system_names.emplace(name).second;
    }
  }

  /// Whether an inline function defines its symbol depends on the standard, and on every
  /// declaration of it.
  void compare_inlining() {
    std::unordered_set<std::string_view> only_inline;
    for (const Declaration &declaration : merged_.declarations) {
      only_inline.insert(declaration.strength == Strength::Inline
                             ? merged_.entities[declaration.entity].symbol
                             : "");
    }
    for (const Identity &identity : plan_.identities) {
      if (const Ref place = identity.definition;
          identity.is_needed && place &&
          (plan_.units[place.unit].declarations[place.index].strength == Strength::Inline) !=
              only_inline.contains(identity.symbol)) {
        fail(place.unit, fmt::format("the inline function {} at {} would {} its symbol",
                                     identity.name, plan_.where(identity.first),
                                     only_inline.contains(identity.symbol) ? "no longer define"
                                                                           : "now define"));
      }
    }
  }

  /// A system header is read once for all units, so each gets the statics of the first.
  void compare_system_statics() {
    std::map<std::string_view, Digest> code;
    for (const Entity &entity : merged_.entities) {
      if (entity.is_system && entity.is_symbol() && !entity.is_external) {
        code[entity.name] = entity.system_code;
      }
    }
    std::map<std::string_view, Index> users;
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      const UnitFacts &facts = plan_.units[unit];
      for (const Entity &entity : facts.entities) {
        const auto now =
            entity.is_system && entity.is_symbol() ? code.find(entity.name) : code.end();
        if (now == code.end() || entity.is_external) {
          continue;
        }
        if (now->second != entity.system_code) {
          fail(unit,
               fmt::format("the system's static {} would have another definition than {} gives it",
                           entity.name, facts.name));
        }
        for (const std::string &variable : entity.system_state) {
          if (const Index first = users.try_emplace(variable, unit).first->second; first != unit) {
            fail(unit, fmt::format("the system's static {} in {} would share its state with {}",
                                   entity.name, facts.name, plan_.units[first].name));
          }
        }
      }
    }
  }

  /// Clang may reject what only GCC can compile, but nothing that it took before.
  void judge(const Rejection &error, const Draft &draft) {
    const Placement *placement =
        error.token == none
            ? nullptr
            : last_at_or_before(draft.placements, merged_.tokens[error.token].bytes.begin,
                                [](const Placement &one) { return one.bytes.begin; });
    const Ref place = placement == nullptr ? Ref() : placement->chunk;
    if (!place) {
      if (std::ranges::none_of(plan_.units, [&](const UnitFacts &facts) {
            return std::ranges::count(facts.errors, error.message, &Rejection::message) != 0;
          })) {
        fail(0, "together, the units give the error: " + error.message);
      }
      return;
    }
    const UnitFacts &facts = plan_.units[place.unit];
    const Chunk &chunk = facts.chunks[place.index];
    if (std::ranges::any_of(
            facts.errors, [&](const Rejection &old) { return chunk.tokens.contains(old.token); })) {
      return;
    }
    for (const Declaration &declaration : facts.declarations_of(chunk)) {
      if (const Identity &identity = plan_.identity(place.unit, declaration.entity);
          identity.becomes_static && !failure_) {
        has_learnt_ |= lessons_.external.insert(identity.digest).second;
      }
    }
    if (!has_learnt_) {
      fail(place.unit, fmt::format("the declaration at {} would give the error: {}",
                                   facts.where(chunk.tokens.begin), error.message));
    }
  }

  [[nodiscard]] bool have_same_type(const UnitFacts &facts, const Entity &before,
                                    const Entity &after) const {
    if (before.kind != after.kind) {
      return false;
    }
    if (before.is_incomplete || after.is_incomplete) {
      return before.core.shape == after.core.shape;
    }
    return before.type.shape == after.type.shape &&
           std::ranges::equal(before.type.tags, after.type.tags, [&](Index left, Index right) {
             const Entity &old = facts.entities[left];
             const Entity &now = merged_.entities[right];
             return old.is_incomplete || now.is_incomplete || old.type.shape == now.type.shape;
           });
  }

  void compare_binding(Ref token, const Token &after) {
    const UnitFacts &facts = plan_.units[token.unit];
    const Token &before = facts.tokens[token.index];
    const auto report = [&](std::string_view fault) {
      fail(token.unit,
           fmt::format("`{}` at {} would {}", before.text, facts.where(token.index), fault));
    };
    if (before.entity == none || after.entity == none) {
      const bool is_local_tag =
          after.entity != none && merged_.entities[after.entity].kind == Kind::Tag;
      if (before.is_name &&
          (before.entity != none || (before.is_local && after.entity != none && !is_local_tag))) {
        report("lead to another declaration");
      }
      return;
    }
    const Entity &old = facts.entities[before.entity];
    const Entity &now = merged_.entities[after.entity];
    const Index number = plan_.identity_of[token.unit][before.entity];
    const Identity &identity = plan_.identities[number];
    if (identity.is_system && old.is_symbol() && (now.is_system || identity.name == old.name) &&
        ((old.is_system && !have_same_type(facts, old, now)) || old.symbol != now.symbol)) {
      has_learnt_ |= lessons_.displaced.insert(identity.digest).second;
      report("be another function of the C library, as the units ask it for different features");
    } else if (old.is_external && now.symbol != identity.symbol && now.symbol != old.symbol &&
               now.symbol != identity.name) {
      report(fmt::format("be the symbol {}", now.symbol));
    } else if ((identity.loses_const ? now.is_const || old.unqualified != now.unqualified
                                     : !have_same_type(facts, old, now)) &&
               !(old.is_builtin && !old.is_system) &&
               !(old.is_weak && old.kind == Kind::Variable)) {
      report(fmt::format("have the type that it has at {}",
                         now.place == none ? "a system header" : plan_.where(identity.first)));
    }
    // A tag that a prototype or block mentions first is a new one each time.
    if (old.kind == Kind::OldParameter || now.is_incomplete ||
        (now.is_external && now.is_symbol() && identity.view_of == none &&
         now.symbol == identity.symbol)) {
      return;
    }
    if (std::exchange(became_[number], after.entity) == none && came_from_[after.entity] == none) {
      came_from_[after.entity] = number;
    } else if (const Index other = came_from_[after.entity];
               other != number &&
               !(other != none && plan_.identities[other].is_system && old.kind == Kind::Typedef) &&
               !(identity.is_system && old.kind == Kind::Typedef) &&
               !(old.is_external && other == none)) {
      report(other == none
                 ? "split in two"
                 : fmt::format("become one with the {} at {}", plan_.identities[other].name,
                               plan_.where(plan_.identities[other].first)));
    }
  }

  /// The C library spells some members otherwise with more features, as `st_mtim.tv_sec` for
  /// `st_mtime`. Moves on past such a spelling, if it leads to the same bytes.
  bool passes_same_member(Ref token, Index &at) const {
    const UnitFacts &facts = plan_.units[token.unit];
    if (!facts.tokens[token.index].is_member || !facts.member_offsets.contains(token.index) ||
        !merged_.member_offsets.contains(at) || !merged_.tokens[at].from_macro ||
        merged_.tokens[at].text == facts.tokens[token.index].text) {
      return false;
    }
    std::uint64_t offset = merged_.member_offsets.at(at);
    Index end = at + 1;
    for (; merged_.member_offsets.contains(end + 1) && merged_.tokens[end].text == "." &&
           merged_.tokens[end].from_macro && facts.tokens[token.index + 1].text != ".";
         end += 2) {
      offset += merged_.member_offsets.at(end + 1);
    }
    const bool is_same = offset == facts.member_offsets.at(token.index);
    at = is_same ? end : at;
    return is_same;
  }

  void compare(Ref place, Span tokens) {
    const UnitFacts &facts = plan_.units[place.unit];
    const TokenChanges &changes = edits_[place.unit].tokens;
    const Span original = facts.chunks[place.index].tokens;
    Index at = tokens.begin;
    const auto matches = [&](std::string_view text) {
      return at == tokens.end ? false : merged_.tokens[std::exchange(at, at + 1)].text == text;
    };
    auto change = changes.lower_bound(original.begin);
    for (Index index = original.begin; index < original.end; ++index) {
      std::string_view text = facts.tokens[index].text;
      bool same = true;
      if (change != changes.end() && change->first == index) {
        same = change->second.before.empty() || matches(change->second.before);
        text = change->second.instead ? std::string_view(*change->second.instead) : text;
        ++change;
      }
      same = same &&
             (text.empty() || passes_same_member({place.unit, index}, at) || matches(text)) &&
             (index + 1 < original.end || at == tokens.end);
      if (facts.tokens[index].is_name && text == facts.tokens[index].text &&
          is_reserved_by_some(text) && (!same || !merged_.tokens[at - 1].is_name)) {
        has_learnt_ |= lessons_.keywords.emplace(text).second;
        same = false;
      }
      if (!same) {
        has_learnt_ |= facts.tokens[index].from_macro &&
                       lessons_.expanded.insert({place.unit, facts.call_of(index).begin}).second;
        fail(place.unit, fmt::format("`{}` at {} would be read as `{}`", text, facts.where(index),
                                     at > tokens.begin ? merged_.tokens[at - 1].text : ""));
        return;
      }
      if (!text.empty()) {
        compare_binding({place.unit, index}, merged_.tokens[at - 1]);
      }
      if (text == "{" && facts.layouts.contains(index) && merged_.layouts.contains(at - 1) &&
          facts.layouts.at(index) != merged_.layouts.at(at - 1)) {
        fail(place.unit,
             fmt::format("the type at {} would have another layout", facts.where(index)));
      }
    }
  }

  const Plan &plan_;
  const std::vector<UnitEdits> &edits_;
  const UnitFacts &merged_;
  Lessons &lessons_;
  std::vector<Index> became_;    ///< The merged file's entity, by identity.
  std::vector<Index> came_from_; ///< The other way round.
  std::optional<Error> failure_;
  bool has_learnt_ = false;
};

} // namespace

bool check_draft(const Plan &plan, const std::vector<UnitEdits> &edits, const Draft &draft,
                 const UnitFacts &merged, Lessons &lessons) {
  return Checker(plan, edits, merged, lessons).run(draft);
}

} // namespace tare::merge
