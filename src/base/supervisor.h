// Keeps a process outside tare's session, which cleans up when tare is killed.
//
// The process that the user started forks the supervisor, which forks the worker and then leaves
// the session. So a signal to the user's process, to its process group or to the worker leaves the
// supervisor alive, and the user's process takes over if the supervisor is killed. Both are
// subreapers, so they find every descendant without namespaces or cgroups.
#pragma once

#include <cstdint>
#include <functional>

namespace tare {

/// What becomes of the worker when the user's process is killed.
enum class WorkerShutdown : std::uint8_t {
  Immediate,
  WithDescendants, ///< It gets SIGTERM with the others, which need it as their ptrace tracer.
};

/// Both must be idempotent.
struct CleanupActions {
  std::function<void()> after_worker_death; ///< While other descendants may still run. May be null.
  std::function<void()> after_termination;  ///< Once no descendant is left.
};

/// Returns only in the worker, where interruptions are caught. The other two processes exit as the
/// worker does. If any of the three is killed, a survivor terminates all descendants and cleans up.
/// The caller must have no other thread.
void start_supervisor(WorkerShutdown shutdown, const CleanupActions &cleanup);

} // namespace tare
