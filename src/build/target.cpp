#include "build/target.h"

#include "base/sorted.h"
#include "build/relocation.h"

#include <fmt/format.h>

namespace tare {
namespace {

constexpr std::string_view how_to_record =
    "clean, then build with 'tare record -- make' or the like";

/// A file with its canonical path; empty if `path` is not a file.
StepInput identify_file(const std::string &path) {
  if (!is_file(path)) {
    return {};
  }
  return {fs::canonical(path), digest_of_product(map_original(path))};
}

/// The step is null if the recording did not make `file`.
RecordedTarget find_in_recording(const Workspace &workspace,
                                 std::shared_ptr<const Recording> recording,
                                 const StepInput &file) {
  const Step *step = file.path.empty() ? nullptr : recording->find_target_step(file);
  if (step != nullptr && step->output != file.path) {
    if (std::optional<Recording> copy = relocate_to_copy(*recording, *step, file.path)) {
      recording = std::make_shared<Recording>(std::move(*copy));
      step = recording->find_target_step(file);
    }
  }
  return {workspace, nullptr, std::move(recording), step, file.path};
}

/// Among the recordings of a file's own path, the newest of its present contents ranks highest.
auto rank_target(const RecordedTarget &target, const StepInput &file) {
  const Step &step = *target.step;
  return std::tuple(step.output == file.path, step.digest == file.digest, step.start_time_ms,
                    step.finished);
}

std::string get_only_target(const Recording &recording) {
  const std::vector<const Step *> targets = recording.targets();
  if (targets.empty()) {
    throw Error(fmt::format("no recorded executable or library exists; {}", how_to_record));
  }
  if (targets.size() > 1) {
    throw Error(fmt::format("name one of the recorded targets: {}", list_targets(targets)));
  }
  return targets.front()->output;
}

/// `locked` is null, or a workspace that the caller has locked, and the only one to search.
RecordedTarget find_newest_target(std::string name, const Workspace *locked) {
  const std::vector<Workspace> workspaces =
      locked != nullptr ? std::vector{*locked} : Workspace::near(name);
  std::optional<RecordedTarget> newest;
  std::string known_targets;
  for (std::size_t index = 0; index < workspaces.size(); ++index) {
    std::shared_ptr<const Recording> recording;
    try {
      recording = std::make_shared<Recording>(workspaces[index].load());
    } catch (const Error &) {
      // An unreadable recording further up must not hide a nearer one.
      if (newest) {
        continue;
      }
      throw;
    }
    known_targets = known_targets.empty() ? list_targets(recording->targets()) : known_targets;
    if (name.empty()) {
      name = get_only_target(*recording);
      if (locked == nullptr && Workspace::near(name).size() > workspaces.size()) {
        return find_newest_target(name, nullptr);
      }
    }
    // libtool leaves a script under the program's name.
    const fs::path given = name;
    for (const fs::path &path : {given, given.parent_path() / ".libs" / given.filename()}) {
      const StepInput file = identify_file(path);
      RecordedTarget target = find_in_recording(workspaces[index], recording, file);
      if (target.step != nullptr) {
        if (!newest || rank_target(target, file) > rank_target(*newest, file)) {
          newest = std::move(target);
        }
        break;
      }
    }
  }
  if (newest) {
    return std::move(*newest);
  }
  const std::string fault = name.empty()    ? "no build is recorded here"
                            : is_file(name) ? name + ": no recorded build made it"
                                            : name + ": no such file";
  throw Error(known_targets.empty()
                  ? fmt::format("{}; {}", fault, how_to_record)
                  : fmt::format("{}; the recorded targets are {}", fault, known_targets));
}

} // namespace

std::string list_targets(const std::vector<const Step *> &targets) {
  Words names;
  for (const Step *target : first_of(targets, 8)) {
    names.push_back(short_path(target->output));
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     names.size() < targets.size()
                         ? fmt::format(" and {} more", targets.size() - names.size())
                         : "");
}

RecordedTarget open_target(const std::string &name, const Notify &notify, TargetAccess access) {
  recover_workspaces_near({name}, notify);
  const std::vector<Workspace> workspaces = Workspace::near(name);
  if (access == TargetAccess::ReadOnly || workspaces.empty()) {
    return find_newest_target(name, nullptr);
  }
  // The recording and the target may change until the lock is taken, so they are read after that.
  Workspace workspace = workspaces.front();
  std::string path = name;
  if (workspaces.size() > 1 || name.empty()) {
    const RecordedTarget newest = find_newest_target(name, nullptr);
    workspace = newest.workspace;
    path = name.empty() ? newest.path : name;
  }
  auto lock = std::make_unique<WorkspaceLock>(workspace, notify);
  RecordedTarget target = find_newest_target(path, &workspace);
  target.lock = std::move(lock);
  return target;
}

std::optional<RecordedTarget> recorded_link_of(const std::string &path, const Notify &notify) {
  recover_workspaces_near({path}, notify);
  const std::vector<Workspace> workspaces = Workspace::near(path);
  const StepInput file = workspaces.empty() ? StepInput() : identify_file(path);
  std::optional<RecordedTarget> newest;
  if (file.path.empty()) {
    return newest;
  }
  for (const Workspace &workspace : workspaces) {
    try {
      RecordedTarget target =
          find_in_recording(workspace, std::make_shared<Recording>(workspace.load()), file);
      if (target.step != nullptr && target.step->digest == file.digest &&
          target.step->kind == StepKind::Link && !is_partial_link(*target.step) &&
          (!newest || rank_target(target, file) > rank_target(*newest, file))) {
        newest = std::move(target);
      }
    } catch (const Error &error) {
      notify(fmt::format("warning: {}", error.what()));
    }
  }
  return newest;
}

} // namespace tare
