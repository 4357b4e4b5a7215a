// Finds the declarations that the merged file already has by the time it comes to them.
#include "source/merge/plan.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

/// Equal for the same text in the same place with the same meaning.
Digest meaning_of(const Plan &plan, Index unit, const Chunk &chunk) {
  const UnitFacts &facts = plan.units[unit];
  Digest digest = mixed(digest_of(facts.inclusions[chunk.inclusion].file->path), chunk.bytes.begin);
  for (const Token &token : facts.tokens_of(chunk.tokens)) {
    const bool is_shared =
        token.entity != none && facts.entities[token.entity].kind != Kind::OldParameter;
    digest =
        mixed(digest, is_shared ? plan.identity(unit, token.entity).digest : digest_of(token.text));
  }
  // A tag without a name has no token.
  for (const Declaration &declaration : facts.declarations_of(chunk)) {
    digest = mixed(digest, plan.identity(unit, declaration.entity).digest);
  }
  return digest;
}

class RepeatFinder {
public:
  explicit RepeatFinder(Plan &plan) : plan_(plan), is_defined_(plan.identities.size()) {}

  void run() {
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      std::vector<Fate> &fates = plan_.fates.emplace_back();
      for (const Chunk &chunk : plan_.units[unit].chunks) {
        const Digest meaning = meaning_of(plan_, unit, chunk);
        const bool repeats = !seen_.insert(meaning).second || defines_only_known_types(unit, chunk);
        fates.push_back(repeats ? Fate::Repeated : Fate::Kept);
        for (Index index = chunk.declarations.begin; !repeats && index < chunk.declarations.end;
             ++index) {
          settle({unit, index}, meaning);
        }
      }
    }
  }

private:
  [[nodiscard]] bool defines_only_known_types(Index unit, const Chunk &chunk) const {
    const auto declarations = plan_.units[unit].declarations_of(chunk);
    return std::ranges::any_of(
               declarations,
               [](const Declaration &one) { return one.strength == Strength::Definition; }) &&
           std::ranges::all_of(declarations, [&](const Declaration &one) {
             return !plan_.units[unit].entities[one.entity].is_symbol() &&
                    (one.strength == Strength::Mention ||
                     is_defined_[plan_.identity_of[unit][one.entity]]);
           });
  }

  /// Decides whether a definition is the one that counts.
  void settle(Ref ref, Digest meaning) {
    const Declaration &declaration = plan_.units[ref.unit].declarations[ref.index];
    const Entity &entity = plan_.units[ref.unit].entities[declaration.entity];
    Identity &identity = plan_.identity(ref.unit, declaration.entity);
    if (declaration.strength == Strength::Mention) {
      return;
    }
    const bool again = is_defined_[plan_.identity_of[ref.unit][declaration.entity]];
    is_defined_[plan_.identity_of[ref.unit][declaration.entity]] = true;
    bool superseded = entity.kind == Kind::Tag && again && !entity.name.empty();
    if (entity.is_symbol() && identity.view_of != none) {
      superseded = true;
    } else if (entity.is_symbol() && identity.definition) {
      const UnitFacts &home = plan_.units[identity.definition.unit];
      const Chunk &winner = home.chunk_declaring(home.declarations[identity.definition.index]);
      if (meaning_of(plan_, identity.definition.unit, winner) == meaning &&
          (identity.definition.unit != ref.unit || identity.definition == ref)) {
        identity.definition = ref;
      } else {
        superseded = declaration.strength != Strength::Tentative && identity.definition != ref;
      }
    }
    if (superseded) {
      plan_.superseded.insert(ref);
      refuse_aliases(ref.unit, declaration);
    }
  }

  /// An alias would go on leading to a weak definition that has lost its own name.
  void refuse_aliases(Index unit, const Declaration &declaration) const {
    const UnitFacts &facts = plan_.units[unit];
    for (Index at = 0; declaration.strength == Strength::Weak && at < facts.tokens.size(); ++at) {
      if (facts.tokens[at].entity == declaration.entity && !facts.tokens[at].is_name) {
        throw cannot_merge(
            fmt::format("the alias at {} needs the weak {} of {}, which is overridden",
                        facts.where(at), facts.entities[declaration.entity].name,
                        facts.where(declaration.name)),
            facts);
      }
    }
  }

  Plan &plan_;
  std::unordered_set<Digest> seen_;
  std::vector<bool> is_defined_;
};

} // namespace

void drop_repeats(Plan &plan) { RepeatFinder(plan).run(); }

} // namespace tare::merge
