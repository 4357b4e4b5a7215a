// Changes the user's files as a transaction, which another process can roll back after a crash.
//
// The journal is written first. Then new contents are staged beside each file, each old file gets a
// backup, and only then do the files change. Committing renames the journal, and deletes the
// backups. Every step of a rollback is idempotent, and none needs free space.
#pragma once

#include "base/words.h"
#include "build/journal_file.h"

#include <functional>
#include <optional>

namespace tare {

/// Tells the user something on standard error, as it happens.
using Notify = std::function<void(std::string_view)>;

struct FileChange {
  std::string path;
  std::string contents;
  fs::perms mode = ordinary_mode; ///< For ChangeKind::Replace. The umask applies.
  ChangeKind kind = ChangeKind::Replace;
};

/// Holds one transaction at a time, so it needs the lock of its directory.
class Journal {
public:
  explicit Journal(std::string directory) : directory_(std::move(directory)) {}
  /// A test may delete the journal and the backup. A copy of the journal in `mirror_directory`, and
  /// the target's original under `original_path`, then still restore it.
  void set_fallback(std::string mirror_directory, std::string original_path);

  /// Makes all the changes, or throws Error and makes none.
  void write_files(const std::vector<FileChange> &changes) const;
  /// Puts `contents` at each of `paths` until `roll_back`, as the newest file, with the original's
  /// metadata.
  void substitute_files(const Words &paths, std::string_view contents,
                        const std::vector<Prerequisite> &prerequisites) const;

  /// Restores every file, and does nothing without a transaction. A substituted file returns as the
  /// newest file, except for the prerequisites that were modified meanwhile.
  void roll_back() const;
  /// CMake's install step and rsync take files whose times differ by less than a second for the
  /// same. This waits until a second after the last substitution.
  void wait_for_next_second() const;
  /// If the last rollback came sooner than that, waits and touches the original again.
  void finish_substitutions() const;
  /// Like `roll_back`, but leaves the transaction open.
  void restore_files() const;
  /// Rolls back a transaction that no process supervised to its end. A file that someone has
  /// changed since stays, and its backup is kept under another name.
  void roll_back_abandoned(const Notify &notify) const;
  [[nodiscard]] bool has_transaction() const;

  /// Where the original of the substituted file `path` is; empty if it is at `path`.
  [[nodiscard]] std::string find_backup(const std::string &path) const;

private:
  [[nodiscard]] std::string get_journal_path() const { return directory_ + "/journal"; }
  [[nodiscard]] std::string get_committed_path() const { return directory_ + "/committed"; }
  /// The journal of a substitution that was rolled back within a second.
  [[nodiscard]] std::string get_recent_path() const {
    return mirror_path_.empty() ? "" : mirror_path_ + ".recent";
  }
  /// In order of preference.
  [[nodiscard]] Words get_backup_paths(const std::string &path) const;
  [[nodiscard]] JournalRecord read_record(const std::string &journal_path) const;
  void apply_changes(const std::vector<FileChange> &changes,
                     const std::vector<Prerequisite> &prerequisites) const;
  void create_backup(const JournalEntry &entry) const;
  void delete_committed_backups() const;
  void restore_entry(const JournalEntry &entry, bool keeps_modification_time) const;
  /// `notify` is null unless the transaction was abandoned. Returns whether it restored a
  /// substituted file.
  [[nodiscard]] bool restore_entries(const JournalRecord &record, const Notify &notify) const;
  [[nodiscard]] std::optional<JournalRecord> read_open_record() const;
  void finish_rollback(const Notify &notify) const;

  std::string directory_;
  std::string mirror_path_;
  std::string original_path_;
};

/// The backup beside `path`, which a file outside its journal's project or file system has; empty
/// if there is none.
std::string find_sibling_backup(const std::string &path);

std::string describe_restored_file(const std::string &path);
/// Renames the `backup` of `path` to a name that tare never deletes, and tells the user.
void preserve_backup(const std::string &backup, const std::string &path, const Notify &notify);

} // namespace tare
