// `tare flags`
#include "cli/builds.h"
#include "compare/recorded_facts.h"
#include "report/flags_report.h"

namespace tare {

Exit run_flags(const SharedOptions &shared) {
  if (shared.files.size() != 1) {
    throw Error("flags takes one file; 'tare diff' compares the set-up of several");
  }
  const std::optional<RecordedTarget> target = recorded_link_of(shared.files.front(), complain);
  std::vector<Snapshot> builds = load_builds(shared, {}, false);
  if (target) {
    add_recorded_facts(*target, builds.front().setup);
  }
  emit(flags_report(builds.front().setup, shared.row_limit()), shared);
  return Exit::Done;
}

} // namespace tare
