// Chooses among the remedies by building them.
//
// The likeliest remedies of all objects are built at once, and are split up only if that fails or
// saves nothing. Other remedies, and leaving a group alone, are then tried while there is time.
#pragma once

#include "source/fix/remedies.h"
#include "source/fix/trials.h"

namespace tare::fix {

struct Outcomes {
  Plan plan;
  Trial trial;
  std::map<Key, std::string> reasons; ///< For the objects that are not in the plan.
  std::size_t tried = 0;
  std::size_t untried = 0;
};

struct Deadlines {
  Clock::time_point likely;
  Clock::time_point unlikely; ///< For variants that can gain a few bytes at most.

  void postpone(Clock::duration delay) {
    likely += delay;
    unlikely += delay;
  }
};

/// `costs` holds the objects that are worth fixing.
Outcomes search(Project &project, Remedies &remedies, Trials &trials,
                const std::map<Key, Cost> &costs, Deadlines deadlines, const Notify &status);

} // namespace tare::fix
