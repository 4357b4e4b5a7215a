// Reports the files that a traced process opens or looks up.
//
// The process first stops at every system call. On x86-64, the tracer then makes it install a
// seccomp filter, so that it and its children stop only at those that take a path. Such a call
// fails once the tracer is gone, so only compilers and linkers get the filter, and never a process
// that may be a daemon.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace tare {

struct FileAccess {
  enum class Kind : std::uint8_t { Read, Write, Lookup };
  Kind kind = Kind::Read;
  std::string path; ///< Absolute, with symbolic links unresolved. It need not exist.
};

/// The state of one thread.
class SyscallTracer {
public:
  /// For a thread or process that this one has created, which inherits its filter.
  [[nodiscard]] SyscallTracer copy_for_child() const;
  /// Call it whenever `process` is stopped after an exec.
  void handle_exec(pid_t process);
  /// Returns the access that a thread at a system-call stop or a seccomp stop is about to make.
  /// Those of the dynamic loader are left out.
  std::optional<FileAccess> handle_stop(pid_t thread);
  /// Whether the thread must be resumed with PTRACE_SYSCALL.
  [[nodiscard]] bool needs_every_syscall() const { return stage_ != Stage::Filtered; }

private:
  enum class Stage : std::uint8_t { SetNoNewPrivileges, InstallFilter, Filtered, Unfiltered };

  /// Replaces the system call that is about to run by that of `stage_`.
  void start_injected_syscall(pid_t thread);
  /// Rewinds the thread to the system call that was replaced.
  void finish_injected_syscall(pid_t thread, bool has_failed);
  std::string read_path(pid_t thread, int directory_descriptor, std::uint64_t address);

#ifdef __x86_64__
  Stage stage_ = Stage::SetNoNewPrivileges;
  std::optional<user_regs_struct> saved_registers_;
#else
  Stage stage_ = Stage::Unfiltered;
#endif
  std::uint64_t loader_start_ = 0;
  std::uint64_t loader_end_ = 0;
  std::string working_directory_;                ///< Empty until it is needed.
  std::shared_ptr<const int> memory_descriptor_; ///< Of /proc/PID/mem.
};

} // namespace tare
