#include "cli/builds.h"

#include "build/workspace.h"
#include "compare/snapshot_file.h"

namespace tare {

std::vector<Snapshot> load_builds(const SharedOptions &shared, const std::vector<View> &views,
                                  bool sizes_only) {
  recover_workspaces_near(shared.files, complain);
  protect_inputs(shared, shared.files);
  std::vector<Snapshot> builds(shared.files.size());
  std::vector<elf::Input> binaries;
  std::vector<std::size_t> positions;
  for (std::size_t index = 0; index < builds.size(); ++index) {
    // A pipe can be read only once, so the bytes are passed on.
    if (const SharedBytes file = map_original(shared.files[index]); is_snapshot(file.bytes)) {
      builds[index] = decode_snapshot(shared.files[index], file.bytes);
    } else {
      binaries.push_back(elf::open_input(shared.files[index], file));
      positions.push_back(index);
    }
  }
  const DebugFiles debug_files(shared.debug_files, binaries);
  // Much of one file's work is serial, such as inflating its debug info, so each gets a thread.
  const Workers each(shared.workers.count() == 1
                         ? 1
                         : (shared.workers.count() / std::max<std::size_t>(binaries.size(), 1)) +
                               1);
  shared.workers.for_each(binaries.size(), [&](std::size_t index, std::size_t) {
    builds[positions[index]] = take_snapshot({{binaries[index]}, debug_files}, views, sizes_only,
                                             binaries.size() == 1 ? shared.workers : each);
  });
  for (const Snapshot &build : builds) {
    warn(build.warnings);
  }
  return builds;
}

} // namespace tare
