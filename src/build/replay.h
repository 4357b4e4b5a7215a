// Runs recorded steps again in a scratch folder, as they were or with changes.
#pragma once

#include "base/process.h"
#include "base/scratch.h"
#include "base/workers.h"
#include "build/recording.h"
#include "toolchain/link_map.h"

#include <map>
#include <mutex>
#include <semaphore>
#include <set>

namespace tare {

class Session;

/// How a build differs from the recorded one.
struct Variation {
  Words compile_flags;
  std::map<const Step *, Words> unit_flags; ///< After the others.
  Words link_flags;
  /// Units whose objects, or archives, are taken as the build left them.
  UnitSet untouched;
  /// The view of the file system that a unit is compiled in, from `make_overlay`.
  std::map<const Step *, std::string> overlays;
  /// Links the project's shared libraries again, too.
  bool with_libraries = false;
  /// Makes the final link write a map and trace its inputs, which its manifest is extracted from.
  bool traces_link = false;
  /// Compiles even a unit whose recorded object could be reused, to get the compiler's output.
  bool needs_diagnostics = false;
};

struct Built {
  std::string path;                  ///< Empty if it failed.
  Outcome outcome;                   ///< Of the step that failed, or else of the last.
  const Step *failed_unit = nullptr; ///< Set if a compile failed.
  // These three are set by a traced link.
  LinkTrace trace;
  std::string map_path;
  std::map<std::string, const Step *> rebuilt_inputs; ///< The step behind each scratch file.

  explicit operator bool() const { return !path.empty(); }
};

struct ReplayOptions {
  Workers workers;
  Words launcher; ///< Goes in front of each compile.
  /// Gets the number of steps that have ended, and that have been asked for.
  std::function<void(std::size_t, std::size_t)> on_progress;
};

/// Safe to share between threads. No command runs twice unless its output was evicted, and no more
/// run at once than there are workers. A unit with unchanged flags and inputs is not compiled if
/// its recorded object still exists.
class Replay {
public:
  Replay(const Session &session, ReplayOptions options);

  [[nodiscard]] const Session &get_session() const { return session_; }
  [[nodiscard]] const Recording &recording() const { return recording_; }
  [[nodiscard]] const Scratch &scratch() const { return scratch_; }
  [[nodiscard]] Workers workers() const { return options_.workers; }

  /// Makes the output of a step, and what that needs. Links are never stripped.
  Built build(const Step &step, const Variation &variation, Deadline deadline = {});
  /// Runs any command as a part of a step, with `output` after `-o`.
  Built run_like(const Step &step, const Words &command, const std::string &output,
                 Deadline deadline = {});
  /// The same for a link, which also writes a map and traces its inputs.
  Built run_traced_link(const Step &step, const Words &command, Deadline deadline = {});
  /// Runs a tool that is no part of any step. `command` gets the path of the output, and must give
  /// the same words for the same `key`.
  Built run_tool(const Words &key, const std::string &output,
                 llvm::function_ref<Words(const std::string &)> command) {
    return once({}, key, output, {}, command);
  }
  /// The first line that a step's tool prints for a question such as --version.
  std::string ask(const Step &step, const std::string &question);
  bool is_clang(const Step &step) {
    return ask(step, "--version").find("clang") != std::string::npos;
  }
  /// A program of the step's toolchain, such as `objcopy`.
  std::string companion(const Step &step, const std::string &name);

  /// Makes `__DATE__` and `__TIME__` repeat the times that stand in a file. Call it before any
  /// build.
  void repeat_times_in(std::string_view file);

private:
  Built make(const Step &step, const Variation &variation, Deadline deadline);
  Built compile(const Step &unit, const Variation &variation, Deadline deadline);
  Built archive(const Step &step, const Variation &variation, Deadline deadline);
  Built link(const Step &step, const Variation &variation, Deadline deadline);
  [[nodiscard]] bool is_rebuilt(const Step *step, const Variation &variation) const;
  [[nodiscard]] Words environment_for(const Step &step) const;
  /// A copy in the scratch directory; empty if no file has the recorded contents.
  [[nodiscard]] std::string copy_recorded_object(const Step &unit) const;
  Built run_command(const Step &step, const Words &command, const std::string &output_path,
                    Deadline deadline);
  /// `command` gets the path of the output, which depends on `key` alone.
  Built once(const Step &step, const Words &key, const std::string &output, Deadline deadline,
             llvm::function_ref<Words(const std::string &)> command);

  const Session &session_;
  const Recording &recording_;
  const Scratch &scratch_;
  ReplayOptions options_;
  std::set<std::string, std::less<>> times_;
  std::counting_semaphore<> free_workers_;
  std::mutex mutex_;
  struct CachedResult {
    std::shared_future<Built> result;
    std::string output_path; ///< Set once the command has written that file.
  };
  std::map<Digest, CachedResult> results_;

  std::size_t ended_ = 0;
  std::size_t asked_ = 0;
};

} // namespace tare
