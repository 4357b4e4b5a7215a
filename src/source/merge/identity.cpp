// Decides which entities of different units are the same thing.
//
// Each entity starts with a digest of itself, and takes in the digests of what it refers to until
// no group splits any more. That way types may be recursive.
#include "base/sorted.h"
#include "source/merge/plan.h"

#include <fmt/core.h>

#include <unordered_map>

namespace tare::merge {
namespace {

class Identifier {
public:
  Identifier(const Units &units, const Demands &demands)
      : units_(units), demands_(demands), plan_{units} {
    for (Index unit = 0; unit < units.size(); ++unit) {
      digests_.emplace_back(units[unit].entities.size());
      definitions_.emplace_back(units[unit].entities.size(), none);
      for (Index entity = 0; entity < units[unit].entities.size(); ++entity) {
        all_.push_back({unit, entity});
      }
      for (Index index = 0; index < units[unit].declarations.size(); ++index) {
        const Declaration &declaration = units[unit].declarations[index];
        if (Index &best = definitions_[unit][declaration.entity];
            declaration.strength > strength_of({unit, best})) {
          best = index;
        }
      }
    }
  }

  Plan run() {
    identify_tags();
    for (const Ref ref : all_) {
      if (const Entity &entity = plan_.entity(ref);
          entity.kind == Kind::Typedef || entity.kind == Kind::Enumerator) {
        digest(ref) = entity.is_system ? system_digest(entity)
                                       : mixed(named(entity), resolved(ref.unit, entity.type));
      } else if (entity.kind != Kind::Tag) {
        digest(ref) = unique(ref);
      }
    }
    identify_externals();
    share_header_functions();
    number_identities();
    return std::move(plan_);
  }

private:
  struct Node {
    Ref entity;
    std::vector<Ref> parts;
  };

  Digest &digest(Ref ref) { return digests_[ref.unit][ref.index]; }
  static Digest unique(Ref ref) { return mixed(ref.unit, ref.index); }
  static Digest named(const Entity &entity) {
    return mixed(digest_of(entity.name), static_cast<Digest>(entity.kind));
  }
  static Digest system_digest(const Entity &entity) {
    return mixed(named(entity), digest_of(entity.symbol));
  }
  [[nodiscard]] Ref definition_of(Ref entity) const {
    return {entity.unit, definitions_[entity.unit][entity.index]};
  }
  [[nodiscard]] Strength strength_of(Ref declaration) const {
    return declaration.index == none
               ? Strength::Mention
               : units_[declaration.unit].declarations[declaration.index].strength;
  }
  [[nodiscard]] const Chunk &chunk_defining(Ref entity) const {
    const UnitFacts &facts = units_[entity.unit];
    return facts.chunk_declaring(facts.declarations[definition_of(entity).index]);
  }
  [[nodiscard]] Digest place_of(Index unit, Index token) const {
    const UnitFacts &facts = units_[unit];
    return token == none
               ? 0
               : mixed(digest_of(facts.inclusions[facts.tokens[token].inclusion].file->path),
                       facts.tokens[token].bytes.begin);
  }

  Digest resolved(Index unit, const Type &type) {
    Digest result = type.shape;
    for (const Index tag : type.tags) {
      result = mixed(result, digest({unit, tag}));
    }
    return result;
  }

  void refine(const std::vector<Node> &nodes, const std::vector<std::pair<Ref, Ref>> &followers) {
    std::vector<Digest> next(nodes.size());
    for (std::size_t groups = 0;;) {
      for (const auto &[follower, leader] : followers) {
        digest(follower) = digest(leader);
      }
      for (std::size_t index = 0; index < nodes.size(); ++index) {
        next[index] = digest(nodes[index].entity);
        for (const Ref part : nodes[index].parts) {
          next[index] = mixed(next[index], digest(part));
        }
      }
      const std::size_t now = std::unordered_set<Digest>(next.begin(), next.end()).size();
      if (std::exchange(groups, now) == now) {
        return;
      }
      for (std::size_t index = 0; index < nodes.size(); ++index) {
        digest(nodes[index].entity) = next[index];
      }
    }
  }

  /// A tag without a name is known by what is declared with it.
  [[nodiscard]] Digest context_of(Ref tag) const {
    const UnitFacts &facts = units_[tag.unit];
    Digest context = 0;
    for (const Declaration &declaration : definition_of(tag).index == none
                                              ? std::span<const Declaration>()
                                              : facts.declarations_of(chunk_defining(tag))) {
      const Entity &entity = facts.entities[declaration.entity];
      // A declaration of a symbol is written in each place, and makes a new type in each.
      context = mixed(context, declaration.entity == tag.index ? 1
                               : !entity.is_symbol()           ? named(entity)
                               : entity.is_external ? place_of(tag.unit, declaration.name)
                                                    : unique(tag));
    }
    return context;
  }

  /// Clang does not know GCC's `scalar_storage_order`, so a type near one is shared only by place.
  [[nodiscard]] Digest byte_order_of(Ref tag) const {
    const UnitFacts &facts = units_[tag.unit];
    const bool may_be_set =
        definition_of(tag).index != none &&
        (std::ranges::any_of(facts.pragmas,
                             [](const Pragma &pragma) {
                               return pragma.text.starts_with("scalar_storage_order");
                             }) ||
         std::ranges::any_of(facts.tokens_of(chunk_defining(tag).tokens), [](const Token &token) {
           return attribute_name(token.text) == "scalar_storage_order";
         }));
    return may_be_set ? place_of(tag.unit, facts.declarations[definition_of(tag).index].name) : 0;
  }

  void identify_tags() {
    std::vector<Node> nodes;
    std::unordered_map<Digest, Ref> complete;
    const auto key_of = [&](Ref ref) {
      return mixed(named(plan_.entity(ref)), plan_.entity(ref).core.shape);
    };
    for (const Ref ref : all_) {
      const Entity &entity = plan_.entity(ref);
      if (entity.kind != Kind::Tag) {
        continue;
      }
      digest(ref) = entity.is_system ? system_digest(entity) : key_of(ref);
      if (entity.is_system || !entity.is_incomplete) {
        complete.try_emplace(key_of(ref), ref);
        complete.try_emplace(mixed(key_of(ref), place_of(ref.unit, entity.place)), ref);
      }
      if (!entity.is_system && !entity.is_incomplete) {
        digest(ref) = mixed(mixed(digest(ref), entity.type.shape + digest_of(entity.parameters)),
                            (entity.name.empty() ? context_of(ref) : 0) + byte_order_of(ref));
        Node &node = nodes.emplace_back(Node{ref, {}});
        for (const Index tag : entity.type.tags) {
          node.parts.push_back({ref.unit, tag});
        }
      }
    }
    // An opaque type is the one that is completed where the same line declared it first.
    std::vector<std::pair<Ref, Ref>> followers;
    for (const Ref ref : all_) {
      if (const Entity &entity = plan_.entity(ref);
          entity.kind == Kind::Tag && entity.is_incomplete && !entity.is_system) {
        auto leader = complete.find(mixed(key_of(ref), place_of(ref.unit, entity.place)));
        if (leader = leader == complete.end() ? complete.find(key_of(ref)) : leader;
            leader != complete.end()) {
          followers.emplace_back(ref, leader->second);
        }
      }
    }
    refine(nodes, followers);
  }

  bool are_compatible(Ref one, Ref other) {
    const Entity &left = plan_.entity(one);
    const Entity &right = plan_.entity(other);
    if (left.kind != right.kind || left.has_label != right.has_label ||
        left.is_thread_local != right.is_thread_local) {
      return false;
    }
    if (!left.is_incomplete && !right.is_incomplete) {
      return resolved(one.unit, left.type) == resolved(other.unit, right.type);
    }
    // With a prototype in sight, a call converts its arguments, and must then pass what it did.
    const Entity &loose = left.is_incomplete ? left : right;
    const Entity &exact = left.is_incomplete ? right : left;
    return resolved(one.unit, left.core) == resolved(other.unit, right.core) &&
           (exact.is_incomplete || (exact.parameters.find('!') == std::string::npos &&
                                    std::ranges::all_of(loose.calls, [&](const std::string &call) {
                                      return call == exact.parameters;
                                    })));
  }

  /// One unit's attributes would bind the definition, and every other caller, in one file.
  [[nodiscard]] bool share_promises(Ref member, Ref form, Ref primary) const {
    const auto &own = plan_.entity(member).promises;
    const auto &known = plan_.entity(form).promises;
    return strength_of(definition_of(primary)) <= Strength::Inline ||
           (form == primary ? std::ranges::includes(known, own) : known == own);
  }

  /// The linker's --wrap redirects only what a unit leaves undefined, and one file leaves nothing
  /// so.
  std::map<std::string_view, std::vector<Ref>> group_by_symbol() {
    std::map<std::string_view, std::vector<Ref>> groups;
    for (const Ref ref : all_) {
      if (const Entity &entity = plan_.entity(ref); entity.is_symbol() && entity.is_external) {
        groups[entity.symbol].push_back(ref);
      }
    }
    for (const std::string &name : demands_.wrapped) {
      const auto real = groups.find(name);
      const auto defines = [&](Ref ref) { return definition_of(ref).index != none; };
      if (real == groups.end() || std::ranges::none_of(real->second, defines)) {
        continue;
      }
      const auto callers = std::ranges::stable_partition(real->second, defines);
      if (const auto wrapper = groups.find("__wrap_" + name); wrapper != groups.end()) {
        append(wrapper->second, callers);
      } else if (!callers.empty()) {
        throw cannot_merge(
            fmt::format("--wrap sends the use of {} at {} to another input, but {} defines it",
                        name, plan_.where(callers.front()), plan_.where(real->second.front())),
            units_[real->second.front().unit]);
      }
      real->second.erase(callers.begin(), callers.end());
      if (const auto through = groups.extract("__real_" + name)) {
        append(real->second, through.mapped());
      }
    }
    return groups;
  }

  void identify_externals() {
    for (auto &[symbol, members] : group_by_symbol()) {
      std::ranges::stable_sort(members, std::greater(), [&, name = symbol](Ref ref) {
        const Entity &entity = plan_.entity(ref);
        const Strength strength = strength_of(definition_of(ref));
        return std::tuple(strength, strength == Strength::Tentative ? entity.size : 0,
                          strength == Strength::Mention && entity.is_system, entity.symbol == name,
                          strength == Strength::Mention && !entity.is_incomplete);
      });
      if (members.size() > 1 && strength_of(definition_of(members[1])) == Strength::Definition) {
        throw cannot_merge(fmt::format("{} is defined at {} and at {}", symbol,
                                       plan_.where(members[0]), plan_.where(members[1])),
                           units_[members[1].unit]);
      }
      refuse_other_inline_bodies(members);
      std::vector<Ref> forms;
      for (const Ref member : members) {
        const Entity &entity = plan_.entity(member);
        const auto form = std::ranges::find_if(forms, [&](Ref known) {
          const Entity &other = plan_.entity(known);
          const bool same_name = entity.name == other.name || !entity.has_label;
          // The compiler knows its built-ins whether or not a header declares them.
          return same_name &&
                 ((entity.place != none && is_implicit_builtin(member) && other.is_system) ||
                  (are_compatible(member, known) &&
                   share_promises(member, known, members.front())));
        });
        digest(member) =
            form != forms.end()
                ? digest(*form)
                : mixed(mixed(digest_of(symbol), digest_of(entity.name)), forms.size());
        if (form == forms.end()) {
          forms.push_back(member);
          externals_[digest(member)] = {member, members.front(), symbol};
        }
      }
    }
  }

  [[nodiscard]] std::span<const Token> body_of(Ref entity) const {
    const UnitFacts &facts = units_[entity.unit];
    return facts.tokens_of(facts.declarations[definition_of(entity).index].body);
  }

  /// Either body may serve a call of an inline function, unless it must be inlined.
  void refuse_other_inline_bodies(const std::vector<Ref> &members) const {
    for (const Ref member : members) {
      if (plan_.entity(member).is_always_inline &&
          strength_of(definition_of(member)) == Strength::Inline &&
          place_of(member.unit, plan_.entity(member).place) !=
              place_of(members[0].unit, plan_.entity(members[0]).place) &&
          !std::ranges::equal(body_of(member), body_of(members[0]), {}, &Token::text,
                              &Token::text)) {
        throw cannot_merge(fmt::format("{} is always inlined from {}, and has another body at {}",
                                       plan_.entity(member).name, plan_.where(member),
                                       plan_.where(members[0])),
                           units_[member.unit]);
      }
    }
  }

  [[nodiscard]] bool is_implicit_builtin(Ref ref) const {
    const Entity &entity = plan_.entity(ref);
    return entity.is_builtin && !entity.is_system && !units_[ref.unit].declares(ref.index);
  }

  /// A header's static function needs one copy, unless it has state or an address of its own.
  void share_header_functions() {
    std::vector<Node> nodes;
    for (const Ref ref : all_) {
      const Entity &entity = plan_.entity(ref);
      if (entity.kind != Kind::Function || entity.is_external) {
        continue;
      }
      if (entity.is_system) {
        digest(ref) = system_digest(entity);
      } else if (!entity.has_identity && !entity.is_root && definition_of(ref).index != none) {
        Node &node = nodes.emplace_back(Node{ref, {}});
        digest(ref) = mixed(named(entity), place_of(ref.unit, entity.place));
        for (const Token &token : units_[ref.unit].tokens_of(chunk_defining(ref).tokens)) {
          digest(ref) = mixed(digest(ref), digest_of(token.text));
          if (token.entity != none &&
              units_[ref.unit].entities[token.entity].kind != Kind::OldParameter) {
            node.parts.push_back({ref.unit, token.entity});
          }
        }
      }
    }
    refine(nodes, {});
  }

  void number_identities() {
    std::unordered_map<Digest, Index> numbers;
    plan_.identity_of.resize(units_.size());
    for (const Ref ref : all_) {
      const auto [entry, added] = numbers.try_emplace(digest(ref), plan_.identities.size());
      plan_.identity_of[ref.unit].push_back(entry->second);
      if (added) {
        const auto external = externals_.find(digest(ref));
        const Ref first = external == externals_.end() ? ref : external->second.form;
        const Entity &entity = plan_.entity(first);
        plan_.identities.push_back(
            {.first = first,
             .digest = digest(ref),
             .name = std::string(entity.name),
             .symbol = external == externals_.end() ? entity.symbol : external->second.symbol,
             .is_external = entity.is_external,
             .definition = definition_of(first).index == none ? Ref() : definition_of(first)});
      }
      plan_.identities[entry->second].is_system |= plan_.entity(ref).is_system;
    }
    for (Identity &identity : plan_.identities) {
      const auto external = externals_.find(identity.digest);
      if (external == externals_.end() || external->second.primary == identity.first) {
        continue;
      }
      const Ref primary = external->second.primary;
      identity.view_of = plan_.identity_of[primary.unit][primary.index];
      identity.definition = {};
      const Entity &own = plan_.entity(identity);
      identity.loses_const =
          own.is_const && !plan_.entity(primary).is_const && definition_of(primary).index != none;
      // Two structs without a tag are compatible if their members are, and a label is no mistake.
      const bool untagged = std::ranges::any_of(own.type.tags, [&](Index tag) {
        return plan_.entity(Ref{identity.first.unit, tag}).name.empty();
      });
      if (!identity.is_system &&
          (own.type.shape != plan_.entity(primary).type.shape || (!untagged && !own.has_label))) {
        plan_.conflicts.push_back(
            {std::string(identity.symbol), plan_.where(identity.first),
             plan_.entity(primary).place == none ? "a system header" : plan_.where(primary),
             units_[identity.first.unit].name});
      }
    }
  }

  struct External {
    Ref form;
    Ref primary;
    std::string_view symbol;
  };

  const Units &units_;
  const Demands &demands_;
  Plan plan_;
  std::vector<Ref> all_;
  std::vector<std::vector<Digest>> digests_;
  std::vector<std::vector<Index>> definitions_; ///< Each entity's strongest declaration.
  std::unordered_map<Digest, External> externals_;
};

} // namespace

Plan identify(const Units &units, const Demands &demands) {
  return Identifier(units, demands).run();
}

} // namespace tare::merge
