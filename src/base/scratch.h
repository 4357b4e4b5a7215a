// A private temporary directory, whose entries are evicted to bound its size.
#pragma once

#include "base/files.h"
#include "base/words.h"

#include <list>
#include <map>
#include <mutex>

namespace tare {

/// Each entry is a subdirectory, named by a key. Safe to share between threads.
class Scratch {
public:
  /// Creates it under $TMPDIR, /var/tmp or /tmp: the first that is writable and not inside
  /// `source_tree`. Removes the directories that killed runs left there.
  explicit Scratch(const std::string &source_tree);
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  [[nodiscard]] const std::string &path() const { return path_; }
  void remove() const;
  /// Whether its file system has at most `max_free_bytes` left.
  [[nodiscard]] bool is_full(std::uint64_t max_free_bytes = 0) const;
  /// Creates the entry for `key` if needed, and marks it as used.
  [[nodiscard]] std::string folder(Digest key) const;
  /// A path in that entry with the file name of `name`.
  [[nodiscard]] std::string place(Digest key, const std::string &name) const {
    return folder(key) / fs::path(name).filename();
  }
  /// Writes a file whose path depends only on its name and contents.
  [[nodiscard]] std::string write(const std::string &name, std::string_view contents) const;
  /// Records that the entry `key` was built from the entries that `arguments` name.
  void add_dependencies(Digest key, const Words &arguments) const;

  /// Protects entries from eviction while any copy of it lives.
  using Pin = std::shared_ptr<const void>;
  [[nodiscard]] Pin pin_files(const Words &paths) const;
  [[nodiscard]] Pin pin_with_dependencies(const std::string &path) const;
  [[nodiscard]] Pin pin_existing_entries() const;
  /// Pins every entry that is used from now on.
  [[nodiscard]] Pin pin_future_entries() const;

  /// Removes unpinned entries, least recently used first, until they take no more than the pinned
  /// ones, and at most a quarter of the free space.
  void evict_excess_entries() const { evict_entries(1); }
  void evict_unpinned_entries() const { evict_entries(0); }

private:
  struct Entry {
    std::uint64_t last_use = 0;
    std::set<Digest> dependencies;
  };
  struct PinnedSet {
    std::set<Digest> keys;
    std::uint64_t min_last_use = UINT64_MAX;
  };

  [[nodiscard]] std::string get_entry_path(Digest key) const;
  [[nodiscard]] std::set<Digest> find_keys(const Words &arguments) const;
  /// Needs `mutex_`.
  [[nodiscard]] Pin add_pin(PinnedSet pinned) const;
  void evict_entries(std::uint64_t max_unpinned_ratio) const;

  std::string path_;
  int lock_descriptor_ = -1;
  mutable std::mutex mutex_;
  mutable std::map<Digest, Entry> entries_;
  mutable std::list<std::weak_ptr<const PinnedSet>> pins_;
  mutable std::uint64_t use_count_ = 0;
};

} // namespace tare
