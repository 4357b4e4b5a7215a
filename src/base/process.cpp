#include "base/process.h"

#include "base/process_tree.h"

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace tare {
namespace {

bool has_controlling_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return terminal >= 0 && close(terminal) == 0;
}

/// Starts it in a process group of its own. Returns an error number.
int spawn(const Command &command, int output, pid_t &child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // A shell ignores SIGINT for its background jobs, and some test suites fail if they inherit that.
  sigset_t all;
  sigfillset(&all);
  // Its process group is in the background, where the use of a terminal would stop it.
  if (command.terminates_gracefully && has_controlling_terminal()) {
    for (const int terminal_signal : {SIGTTIN, SIGTTOU}) {
      std::signal(terminal_signal, SIG_IGN);
      sigdelset(&all, terminal_signal);
    }
  }
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int failure =
      posix_spawnp(&child, command.words.front().c_str(), &actions, &attributes,
                   pointers_to(command.words).data(),
                   command.environment ? pointers_to(*command.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

/// Returns whether it read anything.
bool read_some(int source, std::string &output) {
  // A test that prints for ever must not fill the memory. Its last words tell the most.
  constexpr std::size_t most_kept = 64 << 20;
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = read(source, buffer.data(), buffer.size());
  output.append(buffer.data(), std::max<ssize_t>(count, 0));
  output.erase(0, output.size() > most_kept ? most_kept / 2 : 0);
  return count > 0;
}

} // namespace

std::string Outcome::cause() const {
  const llvm::StringRef text = llvm::StringRef(output).trim();
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if ((line.contains_insensitive("error") && !line.contains("ld returned") &&
         !line.contains("linker command failed")) ||
        line.contains("undefined reference") || line.contains("multiple definition")) {
      return line.take_front(300).str();
    }
  }
  return timed_out ? "it ran out of time" : text.split('\n').first.take_front(300).str();
}

Outcome run(const Command &command, Deadline deadline) {
  throw_if_interrupted();
  set_subreaper(command.terminates_gracefully);
  const Clock::time_point start = Clock::now();
  std::array<int, 2> pipe = command.output_pipe.value_or(std::array{-1, -1});
  pid_t child = 0;
  const int failure = !command.output_pipe && pipe2(pipe.data(), O_CLOEXEC) != 0
                          ? errno
                          : spawn(command, pipe[1], child);
  const auto close_pipe = llvm::make_scope_exit([&] {
    if (!command.output_pipe) {
      std::ranges::for_each(pipe, close);
    }
  });
  Outcome outcome;
  if (failure != 0) {
    outcome.output = fmt::format("{}: {}", command.words.front(), std::strerror(failure));
    return outcome;
  }
  const int exit_notice = static_cast<int>(syscall(SYS_pidfd_open, child, 0));
  std::array<pollfd, 2> watched{{{pipe[0], POLLIN, 0}, {exit_notice, POLLIN, 0}}};
  siginfo_t ended{};
  while (ended.si_pid == 0 && !is_interrupted() && !outcome.timed_out) {
    constexpr int milliseconds_between_checks = 50;
    const Clock::time_point poll_start = Clock::now();
    poll(watched.data(), watched.size(), milliseconds_between_checks);
    // While tare is suspended, a test blocks on its full pipe, which must not time it out.
    if (const Clock::duration pause = Clock::now() - poll_start;
        command.terminates_gracefully && deadline && pause > std::chrono::seconds(1)) {
      *deadline += pause;
    }
    if (watched[0].revents != 0) {
      read_some(pipe[0], outcome.output);
    }
    waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    outcome.timed_out = ended.si_pid == 0 && deadline && Clock::now() > *deadline;
  }
  outcome.time = Clock::now() - start;
  if (command.terminates_gracefully) {
    terminate_descendants();
  } else {
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  close(exit_notice);
  fcntl(pipe[0], F_SETFL, O_NONBLOCK);
  while (read_some(pipe[0], outcome.output)) {
  }
  throw_if_interrupted();
  outcome.succeeded = ended.si_pid != 0 && ended.si_code == CLD_EXITED && ended.si_status == 0;
  return outcome;
}

Words own_environment() {
  Words environment;
  for (char **entry = environ; *entry != nullptr; ++entry) {
    environment.emplace_back(*entry);
  }
  return environment;
}

std::string value_in(const Words &environment, std::string_view name) {
  const std::string entry = last_with_prefix(environment, {fmt::format("{}=", name)});
  return entry.empty() ? "" : entry.substr(name.size() + 1);
}

} // namespace tare
