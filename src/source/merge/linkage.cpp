// Makes static whatever nothing outside needs, where its declarations can say so.
#include "base/sorted.h"
#include "source/merge/plan.h"
#include "source/merge/storage.h"

namespace tare::merge {
namespace {

/// Names that a branch for another compiler declares at file scope. It would not say `static`.
std::unordered_set<std::string_view> declared_for_other_compilers(const Units &units) {
  std::unordered_set<std::string_view> names;
  std::unordered_set<const FileText *> done;
  for (const UnitFacts &facts : units) {
    for (const Inclusion &inclusion : facts.inclusions) {
      const FileText &file = *inclusion.file;
      if (!done.insert(&file).second) {
        continue;
      }
      std::vector<std::pair<Index, bool>> open;
      for (const Directive &directive : file.directives) {
        if (directive.opens()) {
          open.emplace_back(directive.bytes.begin, false);
        }
        if (!directive.is_conditional() || open.empty()) {
          continue;
        }
        const llvm::StringRef text = file.slice(directive.bytes);
        open.back().second |=
            text.contains("__GNUC") || text.contains("clang") || text.contains("__has_");
        if (directive.name != "endif") {
          continue;
        }
        const auto [start, tests_compiler] = open.back();
        open.pop_back();
        const Index chunk =
            facts.chunk_at(static_cast<Index>(&inclusion - facts.inclusions.data()), start);
        const bool in_chunk = chunk != none && facts.chunks[chunk].bytes.end > directive.bytes.end;
        for (const RawToken &token :
             file.tokens_in({start, tests_compiler && !in_chunk ? directive.bytes.end : start})) {
          if (token.is_name && token.directive == none && inclusion.is_skipped(token.offset)) {
            names.insert(token.text);
          }
        }
      }
    }
  }
  return names;
}

/// Notes a function's first prototype, if that comes after its K&R definition.
void note_prototype(Plan &plan, Ref ref, std::vector<bool> &has_prototype) {
  const Declaration &declaration = plan.units[ref.unit].declarations[ref.index];
  const Index number = plan.identity_of[ref.unit][declaration.entity];
  Identity &identity = plan.identities[number];
  if (declaration.is_old_style || declaration.in_block || has_prototype[number]) {
    return;
  }
  has_prototype[number] = true;
  if (identity.definition && identity.definition.unit < ref.unit &&
      plan.units[identity.definition.unit].declarations[identity.definition.index].is_old_style &&
      !plan.entity(Ref{ref.unit, declaration.entity}).declarator.empty()) {
    identity.late_prototype = {ref.unit, declaration.entity};
  }
}

/// Whether a declaration in a block can be repeated, as a static, in front of its function.
bool can_hoist(const UnitFacts &facts, const Declaration &declaration) {
  return std::ranges::none_of(
      facts.tokens_of(facts.statement_of(declaration)),
      [](const Token &token) { return token.from_macro || token.is_local; });
}

/// The external declarations of one statement, which share its storage class.
struct Statement {
  Index unit = 0;
  std::vector<Index> declarations;
  bool can_change = false;
};

} // namespace

void choose_linkage(Plan &plan, const Lessons &lessons) {
  const auto declared_elsewhere = declared_for_other_compilers(plan.units);
  for (Identity &identity : plan.identities) {
    identity.becomes_static = identity.is_external && identity.is_live && identity.definition &&
                              !identity.is_needed && !identity.is_system &&
                              !lessons.external.contains(identity.digest) &&
                              !declared_elsewhere.contains(identity.name);
  }
  std::vector<Statement> statements;
  std::vector<bool> has_prototype(plan.identities.size());
  plan.for_each_kept([&](Index unit, const UnitFacts &facts, const Chunk &chunk) {
    for (Index at = chunk.tokens.begin; at < chunk.tokens.end; ++at) {
      if (const Index index = facts.tokens[at].entity; index != none) {
        const Entity &entity = facts.entities[index];
        Ref &first = plan.identity(unit, index).first_mention;
        plan.identity(unit, index).becomes_static &= !entity.is_weak && !entity.is_alias &&
                                                     !entity.has_label && !entity.is_thread_local &&
                                                     facts.tokens[at].is_name;
        first = first ? first : Ref{unit, at};
      }
    }
    Index start = none;
    for (Index index = chunk.declarations.begin; index < chunk.declarations.end; ++index) {
      if (const Declaration &declaration = facts.declarations[index];
          facts.entities[declaration.entity].is_external) {
        note_prototype(plan, {unit, index}, has_prototype);
        // Behind a local of its name, an `extern` cannot see a static.
        plan.identity(unit, declaration.entity).becomes_static &=
            !declaration.in_block ||
            !facts.has_local(chunk, facts.entities[declaration.entity].name);
        if (std::exchange(start, declaration.statement) != declaration.statement) {
          statements.push_back(
              {unit,
               {},
               declaration.in_block
                   ? can_hoist(facts, declaration)
                   : are_portable(facts, change_storage(facts, declaration, "static"))});
        }
        statements.back().declarations.push_back(index);
        statements.back().can_change &= !declaration.is_incomplete;
      }
    }
  });
  std::vector<bool> starts_declared;
  starts_declared.reserve(plan.identities.size());
  for (const Identity &identity : plan.identities) {
    starts_declared.push_back(
        identity.becomes_static && identity.first_mention &&
        is_implicit_call(plan.units[identity.first_mention.unit], identity.first_mention.index));
  }
  const auto changes = [&](const Statement &statement) {
    return statement.can_change && std::ranges::all_of(statement.declarations, [&](Index index) {
             return plan
                 .identity(statement.unit, plan.units[statement.unit].declarations[index].entity)
                 .becomes_static;
           });
  };
  // A later `extern`, or a function's later declaration, takes over the linkage of the first.
  for (bool settled = false; !std::exchange(settled, true);) {
    for (const Statement &statement : statements) {
      const UnitFacts &facts = plan.units[statement.unit];
      for (const Index index : statement.declarations) {
        const Declaration &declaration = facts.declarations[index];
        const Index number = plan.identity_of[statement.unit][declaration.entity];
        const bool is_first =
            plan.identities[number].first_mention == Ref{statement.unit, declaration.name};
        const bool defines_variable = facts.entities[declaration.entity].kind == Kind::Variable &&
                                      declaration.strength != Strength::Mention;
        starts_declared[number] = starts_declared[number] || is_first;
        if (plan.identities[number].becomes_static &&
            (!starts_declared[number] || ((is_first || defines_variable) && !changes(statement)))) {
          plan.identities[number].becomes_static = settled = false;
        }
      }
    }
  }
  for (const Statement &statement : statements) {
    for (const Index index :
         changes(statement) ? std::span(statement.declarations) : std::span<const Index>()) {
      plan.made_static.insert({statement.unit, index});
    }
  }
}

} // namespace tare::merge
