// In `tare` itself, the commands that read sources hand over to `tare-clang`.
#include "base/files.h"
#include "base/process.h"
#include "cli/options.h"

#include <fmt/core.h>

#include <unistd.h>

namespace tare {
namespace {

[[noreturn]] void hand_over(char **arguments) {
  const std::string program = fs::read_symlink("/proc/self/exe").replace_filename("tare-clang");
  execv(program.c_str(), arguments);
  throw Error(fmt::format("this command needs {}, which is missing. Install libclang-19-dev and "
                          "libclang-cpp19-dev, and build tare again",
                          program),
              Exit::Refused);
}

} // namespace

Exit run_fix(const SharedOptions &shared, const FixRequest &) { hand_over(shared.arguments); }
Exit run_merge(const SharedOptions &shared, const MergeRequest &) { hand_over(shared.arguments); }

} // namespace tare
