// Turns the signals that ask tare to stop into an exception, so that destructors run.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>

namespace tare {

inline constexpr std::array termination_signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};

/// The real-time signal with which a supervisor relays the signal number in `si_value`.
inline int get_relay_signal() { return SIGRTMIN; }

struct Interrupted {
  int signal;
};

/// From now on, termination signals and SIGPIPE only make `is_interrupted` true. A signal that is
/// ignored, as under nohup, stays so.
void catch_interruptions();
bool is_interrupted();
void throw_if_interrupted();

/// Passes each relayed signal on to `child`, unless this process received it directly too. Then it
/// was sent to the process group, which `child` is in. 0 stops that.
void forward_relayed_signals(pid_t child);
bool was_signal_forwarded();

/// Ends this process by `signal`, without a core dump, so that a calling shell stops too.
[[noreturn]] void exit_by_signal(int signal);
void disable_core_dumps();

} // namespace tare
