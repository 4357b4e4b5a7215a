// The directory .tare/, which holds a recording, the locks and the journal.
#pragma once

#include "build/file_lock.h"
#include "build/journal.h"
#include "build/recording.h"

#include <optional>

namespace tare {

class Workspace {
public:
  explicit Workspace(std::string root) : root_(std::move(root)) {}
  /// Those above the file, if one is named, and those above the current folder; the nearest first.
  static std::vector<Workspace> near(const std::string &path);

  [[nodiscard]] const std::string &root() const { return root_; }
  [[nodiscard]] std::string path_of(std::string_view name) const;
  [[nodiscard]] std::string get_recording_path() const { return path_of("recording.json"); }
  [[nodiscard]] Journal get_journal() const { return Journal(get_directory()); }
  /// Creates .tare/ if needed, in such a way that git ignores it.
  void create_directory() const;
  /// Empty if nothing has been recorded. Throws Error if it is damaged.
  [[nodiscard]] Recording load() const;
  void save(const Recording &recording) const;

private:
  [[nodiscard]] std::string get_directory() const { return fs::path(root_) / ".tare"; }

  std::string root_;
};

/// Keeps other runs waiting while a build changes the files, except those that the build starts.
class BuildLock {
public:
  BuildLock(const Workspace &workspace, const Notify &notify);

private:
  std::optional<FileLock> lock_;
};

/// The sole right to a workspace and its targets. Taking it rolls back an abandoned transaction.
class WorkspaceLock {
public:
  WorkspaceLock(const Workspace &workspace, const Notify &notify);

private:
  BuildLock against_builds_;
  std::optional<FileLock> lock_;
};

/// Rolls back the transaction of `workspace` unless a run holds its lock. A failure is a warning.
void recover_if_unlocked(const Workspace &workspace, const Notify &notify);
/// The same for every workspace near `paths`.
void recover_workspaces_near(const Words &paths, const Notify &notify);

/// `path`, or the backup of its original while another run has put a candidate there. A test of
/// that run gets the candidate.
std::string locate_original(const std::string &path);
/// Maps that file, even if a transaction starts or ends meanwhile.
SharedBytes map_original(const std::string &path);

} // namespace tare
