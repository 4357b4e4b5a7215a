#include "source/merge/plan.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace tare::merge {

bool defines_any(const Units &units, Choices names) {
  return std::ranges::any_of(units, [&](const UnitFacts &facts) {
    return std::ranges::any_of(facts.declarations, [&](const Declaration &declaration) {
      const Entity &entity = facts.entities[declaration.entity];
      return declaration.strength != Strength::Mention && entity.is_external &&
             is_any(entity.name, names);
    });
  });
}

Error cannot_merge(const std::string &cause, const UnitFacts &unit) {
  std::string glob = as_operand(unit.name);
  RE2::GlobalReplace(&glob, RE2(R"([*?[\\])", RE2::Latin1), R"(\\\0)");
  return Error(
      fmt::format(
          "no faithful merge exists: {}. Change that, or leave a unit out with --exclude {}", cause,
          shell_quoted(glob)),
      Exit::Refused);
}

} // namespace tare::merge
