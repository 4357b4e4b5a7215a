// `tare snapshot`
#include "cli/builds.h"
#include "compare/snapshot_file.h"

namespace tare {

Exit run_snapshot(const SharedOptions &shared) {
  if (shared.files.size() != 1 || shared.output.empty()) {
    throw Error("snapshot takes one file, and -o with the snapshot's name");
  }
  std::vector<Snapshot> builds = load_builds(shared, all_views(), false);
  const std::string bytes = encode_snapshot(builds.front());
  write_output(shared, [&](llvm::raw_ostream &out) { out << bytes; });
  return Exit::Done;
}

} // namespace tare
