// Follows every process that a command starts.
//
// ptrace sees what a preloaded library or a changed PATH would miss: absolute paths, static
// programs, and builds that clear their environment. Apart from compilers and linkers, processes
// stop only where they fork, exec or get a signal, so it costs little.
#pragma once

#include "base/process.h"
#include "build/syscall_tracer.h"

#include <functional>

namespace tare {

/// A traced process that is stopped.
class Process {
public:
  explicit Process(int id) : id_(id) {}

  /// With links followed. For a script, its interpreter.
  [[nodiscard]] std::string program() const { return link("exe"); }
  [[nodiscard]] std::string directory() const { return link("cwd"); }
  [[nodiscard]] Words arguments() const { return list("cmdline"); }
  [[nodiscard]] Words environment() const { return list("environ"); }
  /// With that of the children that it has waited for.
  [[nodiscard]] Seconds get_cpu_time() const;

private:
  [[nodiscard]] std::string link(std::string_view name) const;
  [[nodiscard]] Words list(std::string_view name) const;
  int id_;
};

/// Observes one invocation of a tool: a process and all that it starts.
struct InvocationObserver {
  /// Gets the accesses of the compilers and linkers among those processes, and of their children.
  std::function<void(const FileAccess &)> on_file_access;
  /// Called as the process exits with 0, before its parent can touch its files.
  std::function<void(const Process &)> on_success;
};

/// Called after each exec outside an observed invocation, and after one by its first process.
using ExecHandler = std::function<std::optional<InvocationObserver>(const Process &)>;

/// Runs `child_main` in a child process, and returns its status as a shell would. If tare is
/// interrupted, no descendant survives. Throws Error if ptrace is not allowed.
int trace_function(const std::function<int()> &child_main, const ExecHandler &on_exec);
int trace_command(const Words &command, const ExecHandler &on_exec);

} // namespace tare
