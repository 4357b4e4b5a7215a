#include "build/file_lock.h"

#include "base/files.h"
#include "base/interruption.h"
#include "base/process_tree.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

namespace tare {

FileLock::FileLock(std::string path) : path_(std::move(path)) {
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    const std::error_code cause = get_last_error();
    throw_write_error(short_path(path_), cause);
  }
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::try_to_take() {
  const int failure = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  if (failure != 0 && failure != EWOULDBLOCK) {
    throw Error(fmt::format("{}: cannot be locked: {}", short_path(path_), std::strerror(failure)));
  }
  return failure == 0;
}

void FileLock::take(llvm::function_ref<void()> on_wait) {
  for (bool told = false; !try_to_take(); told = true) {
    if (!told) {
      on_wait();
    }
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

bool FileLock::is_held_by_caller(const std::string &path) {
  for (int process = getpid(); process > 0; process = read_status_field(process, "PPid")) {
    std::error_code ignored;
    for (fs::directory_iterator file(fmt::format("/proc/{}/fd", process), ignored);
         file != fs::directory_iterator(); file.increment(ignored)) {
      if (fs::read_symlink(*file, ignored).filename() == fs::path(path).filename() &&
          is_same_file(file->path(), path)) {
        return true;
      }
    }
  }
  return false;
}

} // namespace tare
