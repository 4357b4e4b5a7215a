#include "build/journal.h"

#include "base/file_metadata.h"
#include "build/recording.h"
#include "build/target_times.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <unistd.h>

#include <thread>

namespace tare {
namespace {

constexpr fs::perms private_mode = fs::perms::owner_read | fs::perms::owner_write;

/// A hidden name beside `path`, which is on the same file system and short enough for any.
std::string get_sibling_path(const fs::path &path, std::string_view suffix) {
  return path.parent_path() /
         fmt::format(".tare-{:016x}{}", digest_of(path.filename().string()), suffix);
}

std::string get_staged_path(const std::string &path) { return get_sibling_path(path, ".new"); }

std::string get_sibling_backup_path(const std::string &path) {
  return get_sibling_path(path, ".old");
}

bool has_directory_entry(const std::string &path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

void rename_file(const std::string &from, const std::string &to) {
  if (rename(from.c_str(), to.c_str()) != 0) {
    const std::error_code cause = get_last_error();
    throw_write_error(short_path(to), cause);
  }
}

/// Returns the path of the staged file.
std::string stage_file(const std::string &path, std::string_view contents, fs::perms mode) {
  std::string staged_path = get_staged_path(path);
  unlink(staged_path.c_str());
  if (const std::error_code cause =
          create_file(staged_path, [&](llvm::raw_ostream &out) { out << contents; }, mode)) {
    unlink(staged_path.c_str());
    throw_write_error(short_path(path), cause);
  }
  return staged_path;
}

void write_durably(const std::string &path, std::string_view contents, fs::perms mode) {
  const std::string staged_path = stage_file(path, contents, mode);
  sync_file(staged_path);
  rename_file(staged_path, path);
  sync_file(fs::path(path).parent_path());
}

/// Truncates last, so that writing the old contents back needs no new blocks.
void overwrite_in_place(const std::string &path, std::string_view contents) {
  std::error_code cause;
  llvm::raw_fd_ostream out(path, cause, llvm::sys::fs::CD_OpenExisting);
  if (!cause) {
    cause = write_to(out, [&](llvm::raw_ostream &stream) { stream << contents; });
  }
  if (!cause) {
    fs::resize_file(path, contents.size(), cause);
  }
  if (cause) {
    throw_write_error(short_path(path), cause);
  }
  sync_file(path);
}

/// Whether the file holds neither its old nor its new contents.
bool has_foreign_contents(const JournalEntry &entry) {
  if (!has_directory_entry(entry.path)) {
    return entry.kind == ChangeKind::Edit;
  }
  return digest_of_file(entry.path) != entry.old_digest &&
         digest_of_product(entry.path) != entry.new_digest;
}

} // namespace

std::string find_sibling_backup(const std::string &path) {
  const std::string backup = get_sibling_backup_path(path);
  return has_directory_entry(backup) ? backup : "";
}

std::string describe_restored_file(const std::string &path) {
  return fmt::format("put back the original {}, which a killed run had replaced", short_path(path));
}

void preserve_backup(const std::string &backup, const std::string &path, const Notify &notify) {
  const std::string preserved_path = fs::path(backup).replace_filename(
      fmt::format("{}.{:016x}.orig", fs::path(path).filename().string(), digest_of_file(backup)));
  rename_file(backup, preserved_path);
  unlink(backup.c_str());
  notify(fmt::format("{} has changed since a run of tare was killed, and stays as it is; its "
                     "original is kept as {}",
                     short_path(path), short_path(preserved_path)));
}

void Journal::set_fallback(std::string mirror_directory, std::string original_path) {
  mirror_path_ = std::move(mirror_directory) + "/journal";
  original_path_ = std::move(original_path);
}

Words Journal::get_backup_paths(const std::string &path) const {
  Words paths{get_sibling_backup_path(path)};
  // In the journal's directory, a backup is out of the way of tests.
  if (const fs::path root = fs::path(directory_).parent_path(); is_under(path, root)) {
    const Digest key = digest_of(fs::path(path).lexically_relative(root).string());
    paths.insert(paths.begin(), fmt::format("{}/backup-{:016x}", directory_, key));
  }
  return paths;
}

std::string Journal::find_backup(const std::string &path) const {
  const Words paths = get_backup_paths(path);
  const auto found = std::ranges::find_if(paths, has_directory_entry);
  return found == paths.end() ? "" : *found;
}

bool Journal::has_transaction() const {
  return is_file(get_journal_path()) || is_file(get_committed_path());
}

JournalRecord Journal::read_record(const std::string &journal_path) const {
  try {
    return decode_journal(as_text(map_file(journal_path).bytes), directory_);
  } catch (const Malformed &error) {
    throw Error(fmt::format("{}: is damaged: {}. Delete it, and then clean and record the build "
                            "again. The files backup-* beside it are the originals",
                            short_path(journal_path), error.what()));
  }
}

void Journal::create_backup(const JournalEntry &entry) const {
  const Words paths = get_backup_paths(entry.path);
  if (entry.kind == ChangeKind::Edit) {
    write_durably(paths.front(), as_text(map_file(entry.path).bytes), private_mode);
    fs::last_write_time(paths.front(), fs::last_write_time(entry.path));
    return;
  }
  // Both keep the inode, and so the owner, the other links and the extended attributes.
  for (const std::string &backup : paths) {
    if (link(entry.path.c_str(), backup.c_str()) == 0 ||
        rename(entry.path.c_str(), backup.c_str()) == 0) {
      sync_file(fs::path(backup).parent_path());
      return;
    }
  }
  const std::error_code cause = get_last_error();
  throw_write_error(short_path(entry.path), cause);
}

void Journal::apply_changes(const std::vector<FileChange> &changes,
                            const std::vector<Prerequisite> &prerequisites) const {
  JournalRecord record{{}, prerequisites};
  const bool is_substitution = changes.front().kind == ChangeKind::Substitute;
  for (const FileChange &change : changes) {
    const std::string path = path_from(".", change.path);
    if (fs::is_directory(fs::symlink_status(path))) {
      throw_write_error(change.path, std::make_error_code(std::errc::is_a_directory));
    }
    record.entries.push_back({change.kind, path, digest_of_file(path),
                              digest_of_product(SharedBytes{as_bytes(change.contents)})});
    // A backup without a journal may be the only copy of something.
    if (const std::string orphan = find_backup(path); !orphan.empty()) {
      preserve_backup(orphan, path, [](std::string_view) {});
    }
  }
  try {
    const std::string text = encode_journal(record, directory_);
    fs::create_directory(directory_);
    write_durably(get_journal_path(), text, ordinary_mode);
    if (!mirror_path_.empty() && is_substitution) {
      // A full scratch disk costs only the fallback, and not the test of the best candidate.
      if (create_file(mirror_path_, [&](llvm::raw_ostream &out) { out << text; }, private_mode)) {
        unlink(mirror_path_.c_str());
      }
    }
    for (std::size_t index = 0; index < changes.size(); ++index) {
      const FileChange &change = changes[index];
      const std::string &path = record.entries[index].path;
      if (change.kind == ChangeKind::Replace) {
        sync_file(stage_file(path, change.contents, change.mode));
      } else if (change.kind == ChangeKind::Substitute) {
        copy_metadata(path, stage_file(path, change.contents, private_mode));
      }
    }
    for (const JournalEntry &entry : record.entries) {
      if (has_directory_entry(entry.path)) {
        create_backup(entry);
      }
    }
    Words edited_paths;
    for (std::size_t index = 0; index < changes.size(); ++index) {
      if (const std::string &path = record.entries[index].path;
          changes[index].kind == ChangeKind::Edit) {
        overwrite_in_place(edited_paths.emplace_back(path), changes[index].contents);
      } else {
        rename_file(get_staged_path(path), path);
      }
    }
    touch_as_newest(edited_paths);
    if (is_substitution) {
      touch_targets(record);
      // A rollback reads the candidate's time from the mirror's.
      touch_as_newest({mirror_path_});
    }
  } catch (...) {
    roll_back();
    throw;
  }
}

void Journal::write_files(const std::vector<FileChange> &changes) const {
  apply_changes(changes, {});
  if (rename(get_journal_path().c_str(), get_committed_path().c_str()) != 0) {
    const std::error_code cause = get_last_error();
    roll_back();
    throw_write_error(short_path(get_committed_path()), cause);
  }
  sync_file(directory_);
  delete_committed_backups();
}

void Journal::substitute_files(const Words &paths, std::string_view contents,
                               const std::vector<Prerequisite> &prerequisites) const {
  std::vector<FileChange> changes;
  for (const std::string &path : paths) {
    changes.push_back(
        {.path = path, .contents = std::string(contents), .kind = ChangeKind::Substitute});
  }
  apply_changes(changes, prerequisites);
}

void Journal::delete_committed_backups() const {
  if (is_file(get_committed_path())) {
    for (const JournalEntry &entry : read_record(get_committed_path()).entries) {
      unlink(find_backup(entry.path).c_str());
    }
    fs::remove(get_committed_path());
  }
}

void Journal::restore_entry(const JournalEntry &entry, bool keeps_modification_time) const {
  const std::string backup = find_backup(entry.path);
  if (entry.kind == ChangeKind::Substitute) {
    fs::create_directories(fs::path(entry.path).parent_path());
  }
  if (backup.empty()) {
    if (entry.kind == ChangeKind::Replace && entry.old_digest == 0 &&
        digest_of_product(entry.path) == entry.new_digest) {
      fs::remove(entry.path);
    } else if (entry.kind == ChangeKind::Substitute && !original_path_.empty() &&
               digest_of_file(entry.path) != entry.old_digest) {
      const std::string staged_path =
          stage_file(entry.path, as_text(map_file(original_path_).bytes), private_mode);
      copy_metadata(original_path_, staged_path);
      rename_file(staged_path, entry.path);
    }
    return;
  }
  if (entry.kind != ChangeKind::Edit) {
    rename_file(backup, entry.path);
  } else if (digest_of_file(entry.path) != entry.old_digest) {
    overwrite_in_place(entry.path, as_text(map_file(backup).bytes));
    if (std::error_code ignored; keeps_modification_time) {
      fs::last_write_time(entry.path, fs::last_write_time(backup), ignored);
    }
  }
  // rename leaves both names if they are links to one file.
  unlink(backup.c_str());
}

std::optional<JournalRecord> Journal::read_open_record() const {
  const std::string path = is_file(get_journal_path()) ? get_journal_path() : mirror_path_;
  return is_file(path) ? std::optional(read_record(path)) : std::nullopt;
}

bool Journal::restore_entries(const JournalRecord &record, const Notify &notify) const {
  bool has_restored_target = false;
  for (const JournalEntry &entry : record.entries) {
    unlink(get_staged_path(entry.path).c_str());
    unlink(get_staged_path(get_backup_paths(entry.path).front()).c_str());
    const std::string backup = find_backup(entry.path);
    if (notify && has_foreign_contents(entry)) {
      if (!backup.empty()) {
        preserve_backup(backup, entry.path, notify);
      }
      continue;
    }
    // Objects may have been built from an abandoned edit, so its file must then be newer.
    restore_entry(entry, !notify);
    has_restored_target = has_restored_target || entry.kind == ChangeKind::Substitute;
    if (notify && !backup.empty()) {
      notify(describe_restored_file(entry.path));
    }
  }
  if (has_restored_target) {
    touch_restored_targets(record);
  }
  return has_restored_target;
}

void Journal::finish_rollback(const Notify &notify) const {
  delete_committed_backups();
  unlink(get_staged_path(get_journal_path()).c_str());
  const std::optional<JournalRecord> record = read_open_record();
  if (!record) {
    return;
  }
  const bool is_recent = get_rest_of_second(mirror_path_).count() > 0;
  if (restore_entries(*record, notify) && is_recent) {
    std::ignore = rename(mirror_path_.c_str(), get_recent_path().c_str());
  } else if (unlink(mirror_path_.c_str()) == 0) {
    unlink(get_recent_path().c_str());
  }
  fs::remove(get_journal_path());
}

void Journal::wait_for_next_second() const {
  std::this_thread::sleep_for(get_rest_of_second(get_recent_path()));
}

void Journal::finish_substitutions() const {
  if (is_file(get_recent_path())) {
    wait_for_next_second();
    touch_restored_targets(read_record(get_recent_path()));
    fs::remove(get_recent_path());
  }
}

void Journal::restore_files() const {
  if (const std::optional<JournalRecord> record = read_open_record()) {
    std::ignore = restore_entries(*record, nullptr);
  }
}

void Journal::roll_back() const { finish_rollback(nullptr); }

void Journal::roll_back_abandoned(const Notify &notify) const { finish_rollback(notify); }

} // namespace tare
