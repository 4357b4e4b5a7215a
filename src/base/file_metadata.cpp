#include "base/file_metadata.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <thread>

namespace tare {
namespace {

/// `mode` for a file of `owner` and `group`, limited to what `input` grants.
mode_t restrict_mode(mode_t mode, uid_t owner, gid_t group, const struct stat &input) {
  const bool is_public = (input.st_mode & S_IROTH) != 0;
  const bool has_same_group = input.st_gid == group;
  if (!is_public) {
    mode &= ~S_IRWXO;
  }
  if (has_same_group ? (input.st_mode & S_IRGRP) == 0 : !is_public) {
    mode &= ~S_IRWXG;
  }
  if (input.st_uid != owner) {
    mode &= ~S_ISUID;
  }
  return has_same_group ? mode : mode & ~S_ISGID;
}

bool touch_file(const std::string &path) {
  return utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0;
}

} // namespace

fs::perms restrict_output_mode(const std::string &output, const Words &inputs, fs::perms mode) {
  struct stat status{};
  const bool inherits_group = stat(fs::absolute(output).parent_path().c_str(), &status) == 0 &&
                              (status.st_mode & S_ISGID) != 0;
  const gid_t group = inherits_group ? status.st_gid : getegid();
  auto bits = static_cast<mode_t>(mode);
  for (const std::string &input : inputs + Words{output}) {
    if (stat(input.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      bits = restrict_mode(bits, geteuid(), group, status);
    }
  }
  return static_cast<fs::perms>(bits);
}

void copy_metadata(const std::string &source, const std::string &destination) {
  struct stat status{};
  if (stat(source.c_str(), &status) != 0) {
    return;
  }
  // chown clears setuid bits and file capabilities, so it comes first.
  const bool has_same_owner = chown(destination.c_str(), status.st_uid, status.st_gid) == 0;
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(source.c_str(), names.data(), names.size()), 0));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const char *name = names.c_str(); name < names.c_str() + names.size();
       name += std::strlen(name) + 1) {
    if (const ssize_t size = getxattr(source.c_str(), name, value.data(), value.size());
        size >= 0) {
      setxattr(destination.c_str(), name, value.data(), size, 0);
    }
  }
  mode_t mode = status.st_mode & ALLPERMS;
  if (struct stat copy{}; !has_same_owner && stat(destination.c_str(), &copy) == 0) {
    mode = restrict_mode(mode, copy.st_uid, copy.st_gid, status);
  }
  chmod(destination.c_str(), mode);
}

Words find_hard_links(const std::string &path, const Words &directories) {
  const std::uintmax_t link_count = fs::hard_link_count(path);
  NameSet links{path};
  for (const std::string &directory : directories) {
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(fs::weakly_canonical(fs::path(".") / directory),
                                                fs::directory_options::skip_permission_denied,
                                                ignored);
         links.size() < link_count && entry != fs::recursive_directory_iterator();
         entry.increment(ignored)) {
      if (entry->path().filename() == ".tare") {
        entry.disable_recursion_pending();
      } else if (!entry->is_symlink() && is_same_file(entry->path(), path)) {
        links.insert(entry->path());
      }
    }
  }
  return {links.begin(), links.end()};
}

std::int64_t get_modification_time(const std::string &path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0
             ? (status.st_mtim.tv_sec * std::nano::den) + status.st_mtim.tv_nsec
             : 0;
}

void touch_as_newest(const Words &paths) {
  // FAT has the coarsest timestamps, of two seconds.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  if (const auto first = std::ranges::find_if(paths, touch_file); first != paths.end()) {
    const std::int64_t previous_tick = get_modification_time(*first);
    do {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } while (touch_file(*first) && get_modification_time(*first) <= previous_tick &&
             std::chrono::steady_clock::now() < deadline);
    std::for_each(first + 1, paths.end(), touch_file);
  }
}

void sync_file(const std::string &path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  fsync(descriptor);
  close(descriptor);
}

} // namespace tare
