#include "build/workspace.h"

#include "base/file_metadata.h"
#include "build/recording_file.h"
#include "build/relocation.h"

#include <fmt/core.h>

#include <sys/stat.h>

#include <set>

namespace tare {
namespace {

constexpr std::string_view lock_name = "lock";
constexpr std::string_view unjournalled_backup_name = "original";

/// Releases with recording format 1 kept the target's backup without a journal. Beside it,
/// `original.path` holds the candidate's digest and the target's path.
void migrate_unjournalled_backup(const Workspace &workspace, const Notify &notify) {
  const std::string backup = workspace.path_of(unjournalled_backup_name);
  const std::string note_path = backup + ".path";
  if (is_file(backup)) {
    const std::string note(is_file(note_path) ? as_text(map_file(note_path).bytes) : "");
    const auto [candidate_digest, name] = llvm::StringRef(note).split(' ');
    const std::string target =
        path_from(workspace.root(), name.empty() ? "the target" : name.str());
    if (is_file(target) && candidate_digest == std::to_string(digest_of_file(target))) {
      workspace.get_journal().write_files({{target, std::string(as_text(map_file(backup).bytes)),
                                            fs::status(backup).permissions()}});
      copy_metadata(backup, target);
      touch_as_newest({target});
      fs::remove(backup);
      notify(describe_restored_file(target));
    } else {
      preserve_backup(backup, target, notify);
    }
  }
  fs::remove(note_path);
}

void recover_workspace(const Workspace &workspace, const Notify &notify) {
  workspace.get_journal().roll_back_abandoned(notify);
  migrate_unjournalled_backup(workspace, notify);
}

/// Changes whenever `path` gets another file, or the file gets another link.
std::array<std::int64_t, 3> get_file_identity(const std::string &path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return {static_cast<std::int64_t>(status.st_ino), status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

void wait_for(FileLock &lock, const Workspace &workspace, const Notify &notify) {
  lock.take(
      [&] { notify(fmt::format("waiting for another run of tare in {}", workspace.root())); });
}

} // namespace

std::vector<Workspace> Workspace::near(const std::string &path) {
  std::vector<Workspace> found;
  std::error_code removed;
  const fs::path here = fs::current_path(removed);
  if (removed) {
    return found;
  }
  for (fs::path folder :
       {path.empty() ? here : fs::path(path_from(here, path)).parent_path(), here}) {
    for (bool top = false; !top;
         top = folder == folder.root_path(), folder = folder.parent_path()) {
      if (const Workspace workspace(folder);
          is_file(workspace.get_recording_path()) &&
          std::ranges::find(found, workspace.root(), &Workspace::root) == found.end()) {
        found.push_back(workspace);
      }
    }
  }
  return found;
}

std::string Workspace::path_of(std::string_view name) const {
  return fs::path(get_directory()) / name;
}

void Workspace::create_directory() const {
  std::error_code cause;
  fs::create_directory(get_directory(), cause);
  if (cause) {
    throw_write_error(short_path(get_directory()), cause);
  }
  if (const std::string path = path_of(".gitignore"); !is_file(path)) {
    replace_file(path, "*\n");
  }
}

Recording Workspace::load() const {
  const std::string path = get_recording_path();
  if (!is_file(path)) {
    return {root_, {}};
  }
  return relocate_recording(decode_recording(short_path(path), as_text(map_file(path).bytes)),
                            root_);
}

void Workspace::save(const Recording &recording) const {
  // Command lines hold the values of -D options, which end up in the linked files.
  Words linked_files;
  for (const Step *link : recording.targets()) {
    linked_files.push_back(link->output);
  }
  // The build may have deleted the directory.
  create_directory();
  const std::string path = get_recording_path();
  replace_file(path, encode_recording(recording), restrict_output_mode(path, linked_files));
}

BuildLock::BuildLock(const Workspace &workspace, const Notify &notify) {
  workspace.create_directory();
  if (const std::string path = workspace.path_of("build.lock");
      !FileLock::is_held_by_caller(path)) {
    wait_for(lock_.emplace(path), workspace, notify);
  }
}

WorkspaceLock::WorkspaceLock(const Workspace &workspace, const Notify &notify)
    : against_builds_(workspace, notify) {
  const std::string path = workspace.path_of(lock_name);
  if (FileLock::is_held_by_caller(path)) {
    throw Error(fmt::format("{} is in use by the run of tare whose test started this one",
                            workspace.root()),
                Exit::Refused);
  }
  wait_for(lock_.emplace(path), workspace, notify);
  recover_workspace(workspace, notify);
}

void recover_if_unlocked(const Workspace &workspace, const Notify &notify) {
  try {
    if (workspace.get_journal().has_transaction() ||
        is_file(workspace.path_of(unjournalled_backup_name))) {
      if (FileLock lock(workspace.path_of(lock_name)); lock.try_to_take()) {
        recover_workspace(workspace, notify);
      }
    }
  } catch (const std::exception &failure) {
    notify(fmt::format("warning: {}", failure.what()));
  }
}

void recover_workspaces_near(const Words &paths, const Notify &notify) {
  std::set<fs::path> directories;
  for (const std::string &path : paths) {
    if (directories.insert(fs::path(path).parent_path()).second) {
      for (const Workspace &workspace : Workspace::near(path)) {
        recover_if_unlocked(workspace, notify);
      }
    }
  }
}

std::string locate_original(const std::string &path) {
  std::error_code failure;
  const std::string resolved = fs::weakly_canonical(fs::absolute(path, failure), failure);
  if (failure) {
    return path;
  }
  const std::vector<Workspace> workspaces = Workspace::near(resolved);
  std::string backup = find_sibling_backup(resolved);
  for (auto workspace = workspaces.begin(); backup.empty() && workspace != workspaces.end();
       ++workspace) {
    backup = workspace->get_journal().find_backup(resolved);
  }
  const bool reads_path =
      backup.empty() || std::ranges::any_of(workspaces, [](const Workspace &workspace) {
        return FileLock::is_held_by_caller(workspace.path_of(lock_name));
      });
  return reads_path ? path : backup;
}

SharedBytes map_original(const std::string &path) {
  if (std::error_code ignored; fs::exists(path, ignored) && !is_file(path)) {
    return map_file(path);
  }
  // A transaction may start or end at any moment, so the choice is checked again after the read.
  constexpr int max_attempt_count = 100;
  for (int attempt_count = 1; attempt_count < max_attempt_count; ++attempt_count) {
    const std::string original = locate_original(path);
    const auto identity = get_file_identity(original);
    const auto is_stable = [&] {
      return locate_original(path) == original && get_file_identity(original) == identity;
    };
    try {
      if (SharedBytes file = map_file(original); is_stable()) {
        return file;
      }
    } catch (const Error &) {
      if (is_stable()) {
        throw;
      }
    }
  }
  throw Error(fmt::format("{}: keeps changing while it is read", path));
}

} // namespace tare
