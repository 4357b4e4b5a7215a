// Finds the functions and variables that nothing needs once the program is one file.
#include "base/sorted.h"
#include "source/merge/macro_texts.h"
#include "source/merge/plan.h"

namespace tare::merge {
namespace {

using Views = std::unordered_set<std::string_view>;

class Marker {
public:
  Marker(Plan &plan, const Demands &demands)
      : plan_(plan), demands_(demands), declared_in_(plan.identities.size()) {
    for (const UnitFacts &facts : plan.units) {
      macros_.add(facts);
    }
  }

  void run() {
    std::vector<Ref> always;
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      for (Index index = 0; index < plan_.fates[unit].size(); ++index) {
        if (plan_.fates[unit][index] == Fate::Kept) {
          plan_.fates[unit][index] = Fate::Unused;
          if (!list_as_optional({unit, index})) {
            always.push_back({unit, index});
          }
        }
      }
    }
    mark_roots();
    append(pending_, always);
    while (!pending_.empty()) {
      const Ref chunk = pending_.back();
      pending_.pop_back();
      if (std::exchange(plan_.fates[chunk.unit][chunk.index], Fate::Kept) != Fate::Kept) {
        follow(chunk);
      }
    }
  }

private:
  /// Returns whether the chunk can go if what it declares is not used.
  bool list_as_optional(Ref ref) {
    const UnitFacts &facts = plan_.units[ref.unit];
    const Chunk &chunk = facts.chunks[ref.index];
    const Inclusion &inclusion = facts.inclusions[chunk.inclusion];
    bool has_symbols = false;
    // Taking out half of a conditional, or a macro's definition, would break the rest.
    bool optional =
        inclusion.file->is_balanced(chunk.bytes) &&
        std::ranges::all_of(inclusion.file->directives_in(chunk.bytes), &Directive::is_conditional);
    for (const Declaration &declaration : facts.declarations_of(chunk)) {
      const Entity &entity = facts.entities[declaration.entity];
      const Identity &identity = plan_.identity(ref.unit, declaration.entity);
      if (entity.is_symbol() && !declaration.in_block) {
        has_symbols = true;
        optional =
            optional && (identity.definition || !identity.is_external || identity.view_of != none);
        declared_in_[plan_.identity_of[ref.unit][declaration.entity]].push_back(ref);
      } else if (!entity.is_symbol() && declaration.strength != Strength::Mention) {
        optional = optional && entity.kind == Kind::Tag && entity.name.empty();
      }
    }
    return optional && has_symbols;
  }

  void mark(Index number) {
    if (Identity &identity = plan_.identities[number]; !std::exchange(identity.is_live, true)) {
      append(pending_, declared_in_[number]);
      if (identity.view_of != none) {
        plan_.identities[identity.view_of].is_needed = true;
        mark(identity.view_of);
      }
    }
  }

  /// Text that this configuration does not compile may use a name too.
  Views unparsed_names(const UnitFacts &facts) {
    Views names;
    std::vector<std::string_view> waiting;
    for (const Inclusion &inclusion : facts.inclusions) {
      for (const RawToken *token : inclusion.unparsed) {
        if (token->directive == none ||
            inclusion.file->directives[token->directive].name != "define") {
          waiting.push_back(token->text);
        }
      }
    }
    while (!waiting.empty()) {
      const std::string_view name = waiting.back();
      waiting.pop_back();
      if (names.insert(name).second) {
        macros_.for_each_name(
            name, [&](const MacroText &, std::string_view inner) { waiting.push_back(inner); });
      }
    }
    return names;
  }

  void mark_roots() {
    Views anywhere;
    Views in_assembly;
    for (Index unit = 0; unit < plan_.units.size(); ++unit) {
      const UnitFacts &facts = plan_.units[unit];
      const Views unparsed = unparsed_names(facts);
      anywhere.insert(unparsed.begin(), unparsed.end());
      in_assembly.insert(facts.assembly_words.begin(), facts.assembly_words.end());
      for (Index index = 0; index < facts.entities.size(); ++index) {
        if (const Entity &entity = facts.entities[index]; entity.is_symbol()) {
          Identity &identity = plan_.identity(unit, index);
          identity.is_pinned |= facts.assembly_words.contains(entity.symbol);
          identity.is_used |= entity.is_root;
          // A linker script or a debugger may look for what an attribute keeps.
          identity.is_needed |=
              entity.is_external &&
              (entity.is_builtin ||
               (entity.is_root && (entity.kind == Kind::Variable || !entity.is_ordered)));
          if (entity.is_root || unparsed.contains(entity.name)) {
            mark(plan_.identity_of[unit][index]);
          }
        }
      }
    }
    for (Index number = 0; number < plan_.identities.size(); ++number) {
      Identity &identity = plan_.identities[number];
      const bool is_primary = identity.is_external && identity.view_of == none;
      identity.is_pinned |= is_primary && in_assembly.contains(identity.symbol);
      identity.is_needed =
          is_primary && (identity.is_needed || identity.is_pinned || demands_.needs_all ||
                         demands_.needed.contains(identity.symbol));
      if (identity.is_needed || identity.is_pinned || !plan_.entity(identity).is_symbol() ||
          (is_primary && anywhere.contains(identity.name))) {
        mark(number);
      }
    }
  }

  void follow(Ref ref) {
    const UnitFacts &facts = plan_.units[ref.unit];
    const Chunk &chunk = facts.chunks[ref.index];
    const auto declarations = facts.declarations_of(chunk);
    for (Index at = chunk.tokens.begin; at < chunk.tokens.end; ++at) {
      const Index entity = facts.tokens[at].entity;
      if (entity == none || !facts.entities[entity].is_symbol()) {
        continue;
      }
      bool is_gone = false;
      bool is_own = false;
      for (const Declaration &declaration : declarations) {
        is_gone = is_gone || (declaration.body.contains(at) &&
                              plan_.superseded.contains({ref.unit, facts.number_of(declaration)}));
        is_own = is_own || declaration.name == at ||
                 (declaration.entity == entity && declaration.body.contains(at));
      }
      if (!is_gone) {
        plan_.identity(ref.unit, entity).is_used |= !is_own;
        mark(plan_.identity_of[ref.unit][entity]);
      }
    }
  }

  Plan &plan_;
  const Demands &demands_;
  MacroTexts macros_;
  std::vector<std::vector<Ref>> declared_in_; ///< The chunks, by identity.
  std::vector<Ref> pending_;
};

} // namespace

void drop_unused(Plan &plan, const Demands &demands) { Marker(plan, demands).run(); }

} // namespace tare::merge
