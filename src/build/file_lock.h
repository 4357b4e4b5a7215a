// The sole right to a lock file, which ends with this object or its process.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

namespace tare {

class FileLock {
public:
  /// Creates the file, and takes nothing yet. Everything here throws Error.
  explicit FileLock(std::string path);
  FileLock(const FileLock &) = delete;
  FileLock &operator=(const FileLock &) = delete;
  ~FileLock();

  bool try_to_take();
  /// Calls `on_wait` once if another process has it.
  void take(llvm::function_ref<void()> on_wait);

  /// Whether this process has the file open, or one that started it. Waiting would then never end.
  static bool is_held_by_caller(const std::string &path);

private:
  std::string path_;
  int descriptor_ = -1;
};

} // namespace tare
