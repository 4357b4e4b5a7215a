// `tare record`
#include "base/file_metadata.h"
#include "base/interruption.h"
#include "base/supervisor.h"
#include "base/units.h"
#include "build/compile_commands.h"
#include "build/outputs.h"
#include "build/recorder.h"
#include "build/target.h"
#include "cli/io.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <csignal>

namespace tare {
namespace {

void summarise(const BuildRun &run, const Recording &recording) {
  const auto count = [&](StepKind kind) {
    return static_cast<std::uint64_t>(std::ranges::count(run.steps, kind, &Step::kind));
  };
  if (count(StepKind::Compile) + count(StepKind::Link) == 0) {
    complain(
        recording.steps().empty()
            ? "nothing was compiled, so nothing is recorded; clean first, as with 'make clean'"
            : "nothing was compiled, so the recording is as it was; to record afresh, clean first");
    return;
  }
  const std::vector<const Step *> targets = recording.targets();
  complain(fmt::format("recorded {} and {}{}{}", count_of(count(StepKind::Compile), "compile"),
                       count_of(count(StepKind::Link), "link"),
                       targets.empty() ? "" : "; targets: ", list_targets(targets)));
  std::set<std::string> unrecorded;
  for (const Step *target : targets) {
    recording.for_each_object(
        *target, [&](const StepInput &input, const Step *maker, const Step *archive) {
          const std::string &path = archive != nullptr ? archive->output : input.path;
          if (maker == nullptr && is_under(path, recording.root()) && input.path.ends_with(".o")) {
            unrecorded.insert(archive != nullptr ? display_name(short_path(path), input.path)
                                                 : short_path(path));
          }
        });
  }
  if (!unrecorded.empty()) {
    complain(fmt::format("warning: {} not compiled while recording, such as {}; if the build makes "
                         "that, clean first",
                         count_of(unrecorded.size(), "linked object") +
                             (unrecorded.size() == 1 ? " was" : " were"),
                         *unrecorded.begin()));
  }
}

} // namespace

Exit run_record(const RecordOptions &options) {
  if (options.command.empty() && options.compile_commands.empty()) {
    throw Error("give the build command, as in 'tare record -- make'");
  }
  const Workspace workspace(fs::current_path());
  const auto check_database_path = [&](const Recording &recording) {
    if (!options.compile_commands.empty()) {
      check_product(options.compile_commands, recording, "", [](std::string_view contents) {
        static const RE2 database(R"((?s)^(\xef\xbb\xbf)?\s*\[\s*(\]|\{.*"directory"\s*:))",
                                  RE2::Latin1);
        return RE2::PartialMatch(contents, database);
      });
    }
  };
  const BuildLock building(workspace, complain);
  {
    // A fault should show before the build, not after it. The build may create the directory.
    const WorkspaceLock lock(workspace, complain);
    if (const Recording recording = workspace.load(); fs::exists(options.compile_commands)) {
      check_database_path(recording);
    }
  }
  start_supervisor(WorkerShutdown::WithDescendants,
                   {nullptr, [&] { recover_if_unlocked(workspace, complain); }});
  const BuildRun run = options.command.empty() ? BuildRun() : record_build(options.command);
  const WorkspaceLock lock(workspace, complain);
  const Recording recording = workspace.load().updated(run.steps);
  if (!recording.steps().empty()) {
    workspace.save(recording);
  }
  // An interrupted build must not replace a whole database by a part of one.
  if (const std::string &path = options.compile_commands; !path.empty() && !is_interrupted()) {
    check_database_path(recording);
    workspace.get_journal().write_files(
        {{path, encode_compile_commands(recording),
          restrict_output_mode(path, {workspace.get_recording_path()})}});
  }
  // The recording is saved, so a closed pipe may now end tare as it does any program.
  std::signal(SIGPIPE, SIG_DFL);
  if (!options.command.empty() && (run.status == 0 || !run.steps.empty())) {
    summarise(run, recording);
  }
  // bash goes on with a script unless its command died of the SIGINT.
  if (is_interrupted() && run.status == 128 + SIGINT) {
    throw Interrupted{SIGINT};
  }
  return static_cast<Exit>(run.status);
}

} // namespace tare
