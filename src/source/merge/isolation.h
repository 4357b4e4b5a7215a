// Takes the translation units that must keep their boundary out of a merge.
#pragma once

#include "source/merge/job.h"

namespace tare::merge {

/// Thrown when a trial shows that the merge must start again without some units.
struct IsolationRequest {
  std::vector<const Step *> units;
  std::string reason;
};

/// Analyzes `units`, and isolates those of `job.merged` that have a constraint.
void isolate_constrained_units(Job &job, const std::vector<const Step *> &units, Replay &replay);
/// Moves the requested units from `job.merged` to `job.left_out`.
void isolate_units(Job &job, const IsolationRequest &request);
/// Throws Error, as a refusal that says why each unit was left out, if `job.merged` is empty.
void require_merged_unit(const Job &job);

} // namespace tare::merge
