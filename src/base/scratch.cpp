#include "base/scratch.h"

#include "base/sorted.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <ranges>

namespace tare {
namespace {

constexpr std::string_view scratch_prefix = "tare-scratch-";

/// /var/tmp precedes /tmp, which is often in RAM.
std::string choose_temporary_root(const std::string &source_tree) {
  const char *configured = std::getenv("TMPDIR");
  Words usable;
  for (const char *directory : {configured != nullptr ? configured : "", "/var/tmp", "/tmp"}) {
    // GNU ld expands `%` in the path of a map.
    if (std::strchr(directory, '%') == nullptr && access(directory, W_OK | X_OK) == 0 &&
        fs::is_directory(directory)) {
      usable.push_back(fs::canonical(directory));
    }
  }
  if (usable.empty()) {
    throw Error("neither $TMPDIR, /var/tmp nor /tmp is a writable directory");
  }
  // A build that ran in / contains them all.
  return std::ranges::min(usable, {},
                          [&](const std::string &path) { return is_under(path, source_tree); });
}

int open_directory(const char *path) {
  return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// A run locks its directory just after it creates it, so an old one without a lock is abandoned.
void remove_abandoned_directories(const std::string &root) {
  constexpr std::time_t min_age_seconds = 10;
  std::error_code ignored;
  for (const fs::directory_entry &entry : fs::directory_iterator(root, ignored)) {
    if (!entry.path().filename().string().starts_with(scratch_prefix)) {
      continue;
    }
    const int descriptor = open_directory(entry.path().c_str());
    if (struct stat status{}; fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
                              std::time(nullptr) - status.st_mtime > min_age_seconds &&
                              flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(entry, ignored);
    }
    close(descriptor);
  }
}

std::uint64_t measure_disk_usage(const std::string &directory) {
  constexpr std::uint64_t stat_block_size = 512;
  std::uint64_t bytes = 0;
  std::error_code ignored;
  for (fs::recursive_directory_iterator file(directory, ignored);
       file != fs::recursive_directory_iterator(); file.increment(ignored)) {
    if (struct stat status{}; lstat(file->path().c_str(), &status) == 0) {
      bytes += static_cast<std::uint64_t>(status.st_blocks) * stat_block_size;
    }
  }
  return bytes;
}

} // namespace

Scratch::Scratch(const std::string &source_tree) {
  const std::string root = choose_temporary_root(source_tree);
  remove_abandoned_directories(root);
  path_ = fs::path(root) / fmt::format("{}XXXXXX", scratch_prefix);
  if (mkdtemp(path_.data()) == nullptr) {
    throw_write_error(root, get_last_error());
  }
  lock_descriptor_ = open_directory(path_.c_str());
  flock(lock_descriptor_, LOCK_EX);
}

Scratch::~Scratch() {
  remove();
  close(lock_descriptor_);
}

void Scratch::remove() const {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool Scratch::is_full(std::uint64_t max_free_bytes) const {
  // Some network and FUSE file systems report no size at all.
  std::error_code failure;
  const fs::space_info space = fs::space(path_, failure);
  return !failure && space.capacity > 0 &&
         (geteuid() == 0 ? space.free : space.available) <= max_free_bytes;
}

std::string Scratch::get_entry_path(Digest key) const {
  return fmt::format("{}/{:016x}", path_, key);
}

std::string Scratch::folder(Digest key) const {
  const std::scoped_lock lock(mutex_);
  std::string directory = get_entry_path(key);
  std::error_code failure;
  fs::create_directory(directory, failure);
  if (failure) {
    throw_write_error(directory, failure);
  }
  entries_[key].last_use = ++use_count_;
  return directory;
}

std::string Scratch::write(const std::string &name, std::string_view contents) const {
  std::string path = place(digest_of(contents), name);
  if (!is_file(path)) {
    replace_file(path, contents);
  }
  return path;
}

std::set<Digest> Scratch::find_keys(const Words &arguments) const {
  std::set<Digest> keys;
  for (const llvm::StringRef argument : arguments) {
    llvm::StringRef rest = argument.split(path_).second;
    if (Digest key = 0; rest.consume_front("/") && !rest.consumeInteger(16, key)) {
      keys.insert(key);
    }
  }
  return keys;
}

void Scratch::add_dependencies(Digest key, const Words &arguments) const {
  const std::scoped_lock lock(mutex_);
  entries_[key].dependencies = find_keys(arguments);
}

Scratch::Pin Scratch::add_pin(PinnedSet pinned) const {
  auto pin = std::make_shared<const PinnedSet>(std::move(pinned));
  std::erase_if(pins_, [](const auto &other) { return other.expired(); });
  pins_.push_back(pin);
  return pin;
}

Scratch::Pin Scratch::pin_files(const Words &paths) const {
  const std::scoped_lock lock(mutex_);
  return add_pin({find_keys(paths)});
}

Scratch::Pin Scratch::pin_with_dependencies(const std::string &path) const {
  const std::scoped_lock lock(mutex_);
  PinnedSet pinned;
  for (std::set<Digest> pending = find_keys({path}); !pending.empty();) {
    const Digest key = pending.extract(pending.begin()).value();
    if (const auto entry = entries_.find(key);
        entry != entries_.end() && pinned.keys.insert(key).second) {
      pending.insert(entry->second.dependencies.begin(), entry->second.dependencies.end());
    }
  }
  return add_pin(std::move(pinned));
}

Scratch::Pin Scratch::pin_existing_entries() const {
  const std::scoped_lock lock(mutex_);
  const auto keys = std::views::keys(entries_);
  return add_pin({{keys.begin(), keys.end()}});
}

Scratch::Pin Scratch::pin_future_entries() const {
  const std::scoped_lock lock(mutex_);
  return add_pin({.min_last_use = use_count_ + 1});
}

void Scratch::evict_entries(std::uint64_t max_unpinned_ratio) const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t pinned_bytes = 0;
  std::vector<Digest> unpinned_keys;
  for (const auto &entry : entries_) {
    if (std::ranges::any_of(pins_, [&](const std::weak_ptr<const PinnedSet> &reference) {
          const auto pin = reference.lock();
          return pin &&
                 (entry.second.last_use >= pin->min_last_use || pin->keys.contains(entry.first));
        })) {
      pinned_bytes += measure_disk_usage(get_entry_path(entry.first));
    } else {
      unpinned_keys.push_back(entry.first);
    }
  }
  std::error_code ignored;
  const std::uint64_t max_bytes = std::min<std::uint64_t>(max_unpinned_ratio * pinned_bytes,
                                                          fs::space(path_, ignored).available / 4);
  sort_by(unpinned_keys, [&](Digest key) { return entries_.at(key).last_use; });
  std::uint64_t unpinned_bytes = 0;
  for (const Digest key : std::views::reverse(unpinned_keys)) {
    unpinned_bytes += measure_disk_usage(get_entry_path(key));
    if (unpinned_bytes >= max_bytes) {
      fs::remove_all(get_entry_path(key), ignored);
      entries_.erase(key);
    }
  }
}

} // namespace tare
