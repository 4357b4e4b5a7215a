// Reads the process hierarchy from /proc, and terminates a process's descendants.
#pragma once

#include "base/words.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <sys/types.h>

namespace tare {

/// The contents of /proc/PID/NAME; empty if it cannot be read.
std::string read_process_file(pid_t process, std::string_view name);
/// A numeric field of /proc/PID/status, such as `PPid`; 0 if it cannot be read.
pid_t read_status_field(pid_t process, std::string_view name);

/// While this is set, orphaned descendants become children of this process, and not of init.
void set_subreaper(bool is_enabled);

/// Reaps the children that have exited, and returns whether any is still running.
using ChildReaper = llvm::function_ref<bool()>;
bool reap_children();

/// Waits for at most a grace period.
void wait_for_descendants(ChildReaper reap);
/// Sends SIGTERM once to every descendant, in any process group or session, and SIGKILL to those
/// that remain after the grace period. The caller must be a subreaper.
void terminate_descendants(ChildReaper reap = reap_children);

} // namespace tare
