#include "base/interruption.h"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>

namespace tare {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<int> caught_signal = 0;
std::atomic<pid_t> forwarding_target = 0;
std::atomic<bool> has_forwarded_signal = false;
std::array<std::atomic<bool>, NSIG> was_received_directly{};

void handle_signal(int number, siginfo_t *info, void *) {
  if (number != get_relay_signal()) {
    was_received_directly[number] = true;
    caught_signal = number;
    return;
  }
  const int relayed = info->si_value.sival_int;
  if (relayed <= 0 || relayed >= NSIG) {
    return;
  }
  caught_signal = relayed;
  if (const pid_t target = forwarding_target;
      !was_received_directly[relayed].exchange(false) && target != 0) {
    has_forwarded_signal = true;
    kill(target, relayed);
  }
}

void install_signal_handler(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  if (action.sa_handler != SIG_IGN) {
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = handle_signal;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

} // namespace

void catch_interruptions() {
  for (const int number : termination_signals) {
    install_signal_handler(number);
  }
  install_signal_handler(SIGPIPE);
  install_signal_handler(get_relay_signal());
}

bool is_interrupted() { return caught_signal != 0; }

void throw_if_interrupted() {
  if (is_interrupted()) {
    throw Interrupted{caught_signal};
  }
}

void forward_relayed_signals(pid_t child) { forwarding_target = child; }

bool was_signal_forwarded() { return has_forwarded_signal; }

void disable_core_dumps() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &limit);
}

void exit_by_signal(int signal) {
  disable_core_dumps();
  std::signal(signal, SIG_DFL);
  sigset_t unblocked;
  sigemptyset(&unblocked);
  sigaddset(&unblocked, signal);
  pthread_sigmask(SIG_UNBLOCK, &unblocked, nullptr);
  std::raise(signal);
  // The init process of a container is immune to its own signals.
  _exit(128 + signal);
}

} // namespace tare
