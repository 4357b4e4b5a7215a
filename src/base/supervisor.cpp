#include "base/supervisor.h"

#include "base/error.h"
#include "base/interruption.h"
#include "base/process_tree.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <optional>
#include <thread>

namespace tare {
namespace {

int get_parent_death_signal() { return get_relay_signal() + 1; }

/// Replaces the name and the command line, so that `pkill tare` and `pkill -f` match only the
/// user's process.
void set_process_title(const char *title) {
  prctl(PR_SET_NAME, title);
  if (const std::size_t size = read_process_file(getpid(), "cmdline").size(); size > 0) {
    std::strncpy(program_invocation_name, title, size - 1);
  }
}

pid_t fork_as_subreaper() {
  set_subreaper(true);
  const pid_t child = fork();
  if (child < 0) {
    throw Error(fmt::format("fork failed: {}", std::strerror(errno)));
  }
  return child;
}

void relay_signal(pid_t child, int number) { sigqueue(child, get_relay_signal(), {number}); }

sigset_t get_awaited_signals(bool with_termination_signals) {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, get_relay_signal(), get_parent_death_signal()}) {
    sigaddset(&awaited, number);
  }
  for (const int number : termination_signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (with_termination_signals && action.sa_handler != SIG_IGN) {
      sigaddset(&awaited, number);
    }
  }
  return awaited;
}

/// Returns the wait status of `child`, or nothing if the parent of this process dies first.
std::optional<int> wait_for_child(pid_t child, bool relays_termination_signals) {
  const sigset_t awaited = get_awaited_signals(relays_termination_signals);
  while (true) {
    int status = 0;
    for (pid_t reaped = 0; (reaped = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (reaped == child) {
        return status;
      }
    }
    siginfo_t info{};
    const int number = sigwaitinfo(&awaited, &info);
    if (number == get_parent_death_signal()) {
      return std::nullopt;
    }
    if (number == get_relay_signal()) {
      relay_signal(child, info.si_value.sival_int);
    } else if (number > 0 && number != SIGCHLD) {
      // If the signal went to the whole process group, the worker's own copy must arrive first.
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      relay_signal(child, number);
    }
  }
}

void run_cleanup_action(const std::function<void()> &action) {
  try {
    if (action) {
      action();
    }
  } catch (const std::exception &error) {
    std::fprintf(stderr, "tare: %s\n", error.what());
  }
}

[[noreturn]] void exit_like_child(std::optional<int> status, const CleanupActions &cleanup) {
  if (status && WIFEXITED(*status)) {
    _exit(WEXITSTATUS(*status));
  }
  run_cleanup_action(cleanup.after_worker_death);
  terminate_descendants();
  run_cleanup_action(cleanup.after_termination);
  exit_by_signal(status ? WTERMSIG(*status) : SIGKILL);
}

} // namespace

void start_supervisor(WorkerShutdown shutdown, const CleanupActions &cleanup) {
  catch_interruptions();
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t original_mask;
  const sigset_t awaited = get_awaited_signals(true);
  pthread_sigmask(SIG_BLOCK, &awaited, &original_mask);
  const pid_t user_process = getpid();
  if (const pid_t supervisor = fork_as_subreaper(); supervisor != 0) {
    // If the supervisor is killed, the worker is still running.
    exit_like_child(wait_for_child(supervisor, true), {nullptr, cleanup.after_termination});
  }
  prctl(PR_SET_PDEATHSIG, get_parent_death_signal());
  if (getppid() != user_process) {
    exit_like_child(std::nullopt, cleanup);
  }
  std::array<int, 2> barrier{-1, -1};
  std::ignore = pipe2(barrier.data(), O_CLOEXEC);
  if (const pid_t worker = fork_as_subreaper(); worker != 0) {
    setsid();
    set_process_title("supervisor");
    std::ranges::for_each(barrier, close);
    const std::optional<int> status = wait_for_child(worker, false);
    if (!status && shutdown == WorkerShutdown::Immediate) {
      kill(worker, SIGKILL);
      waitpid(worker, nullptr, 0);
    }
    exit_like_child(status, cleanup);
  }
  set_process_title("worker");
  // The read returns once the supervisor has left the process group.
  close(barrier[1]);
  char unused = 0;
  std::ignore = read(barrier[0], &unused, 1);
  close(barrier[0]);
  pthread_sigmask(SIG_SETMASK, &original_mask, nullptr);
}

} // namespace tare
