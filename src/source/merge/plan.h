// What the merged file will hold: which entities are one thing, what each is called, and what goes.
#pragma once

#include "source/merge/facts.h"

namespace tare::merge {

using Units = std::vector<UnitFacts>;

/// An entity, declaration or token of one unit.
struct Ref {
  Index unit = none;
  Index index = none;
  explicit operator bool() const { return unit != none; }
  auto operator<=>(const Ref &) const = default;
};

/// One thing in the merged file, which stands for an entity of one unit or of several.
struct Identity {
  Ref first; ///< The entity that it takes its kind, name and type from.
  Digest digest = 0;
  std::string name;
  std::string_view symbol;
  bool is_system = false;
  bool is_external = false; ///< As it was in its units.
  /// Where units declare one symbol with conflicting types, each further type is a view of it.
  Index view_of = none;
  Ref definition; ///< The declaration that the linker would have chosen.

  /// For a K&R definition that comes before its prototype, which GCC warns of: the entity that has
  /// that.
  Ref late_prototype;
  Ref first_mention; ///< The first token that stands for it in the merged file.

  bool is_needed = false; ///< By something outside the merged file, under its symbol.
  bool is_pinned = false; ///< Assembly names it.
  bool is_live = false;
  bool is_used = false; ///< By code that the compiler sees, so that it will not warn.
  bool becomes_static = false;
  bool changes_label = false;
  bool loses_const = false; ///< A view, which the compiler must not take to be constant.
};

enum class Fate : std::uint8_t { Kept, Repeated, Unused };

struct Conflict {
  std::string name;
  std::string declared; ///< `file:line`
  std::string other;
  std::string unit; ///< That sees the first, which may differ only by its macros.
};

/// What the world outside the merged units asks of them.
struct Demands {
  NameSet needed;
  NameSet wrapped; ///< By the linker's --wrap.
  bool needs_all = false;
};

/// What a check of an earlier draft has shown.
struct Lessons {
  std::set<Digest> displaced; ///< System functions that the merged file sees another form of.
  NameSet system_names;       ///< That only the merged file's system headers declare.
  NameSet keywords;           ///< Names that the merged file's standard reserves.
  std::set<Digest> external;  ///< What Clang would reject as a static.
  std::set<Ref> expanded;     ///< The first tokens of macro calls that must be written out.
};

struct Plan {
  const Units &units;
  std::vector<Identity> identities;
  std::vector<std::vector<Index>> identity_of; ///< By unit and entity.
  std::vector<std::vector<Fate>> fates;        ///< By unit and chunk.
  std::set<Ref> superseded;  ///< Declarations whose body goes, since another stands for it.
  std::set<Ref> made_static; ///< Declarations that get `static`.
  std::vector<Conflict> conflicts;
  /// For the statics that a unit declares only in branches that are not compiled.
  std::map<std::pair<Index, std::string_view>, std::string> unparsed_renames;

  [[nodiscard]] const Entity &entity(Ref ref) const { return units[ref.unit].entities[ref.index]; }
  [[nodiscard]] const Entity &entity(const Identity &identity) const {
    return entity(identity.first);
  }
  [[nodiscard]] const Identity &identity(Index unit, Index entity) const {
    return identities[identity_of[unit][entity]];
  }
  Identity &identity(Index unit, Index entity) { return identities[identity_of[unit][entity]]; }
  [[nodiscard]] std::string where(Ref entity_ref) const {
    return units[entity_ref.unit].where(entity(entity_ref).place);
  }
  /// Calls `visit(index, chunk)` for each chunk of a unit that stays, in order.
  template <class Visit> void for_each_kept_in(Index unit, Visit visit) const {
    for (Index chunk = 0; chunk < fates[unit].size(); ++chunk) {
      if (fates[unit][chunk] == Fate::Kept) {
        visit(chunk, units[unit].chunks[chunk]);
      }
    }
  }
  /// The same for all units, with `visit(unit, facts, chunk)`.
  template <class Visit> void for_each_kept(Visit visit) const {
    for (Index unit = 0; unit < units.size(); ++unit) {
      for_each_kept_in(unit, [&](Index, const Chunk &chunk) { visit(unit, units[unit], chunk); });
    }
  }
};

// The stages, in order. Each throws Error, as a refusal, where no faithful merge exists.
Plan identify(const Units &units, const Demands &demands);
void drop_repeats(Plan &plan);
void drop_unused(Plan &plan, const Demands &demands);
void choose_linkage(Plan &plan, const Lessons &lessons);
void choose_names(Plan &plan, const Lessons &lessons);

/// Whether a unit defines one of the functions.
bool defines_any(const Units &units, Choices names);
/// Then the C library calls back into the program, where compilers take it that it cannot.
inline bool replaces_allocator(const Units &units) {
  return defines_any(units, {"malloc", "calloc", "realloc", "free"});
}

/// A refusal that ends by naming the way out.
Error cannot_merge(const std::string &cause, const UnitFacts &unit);

} // namespace tare::merge
