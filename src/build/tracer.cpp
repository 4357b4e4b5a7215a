#include "build/tracer.h"

#include "base/files.h"
#include "base/process_tree.h"
#include "build/arguments.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

namespace tare {
namespace {

constexpr long base_options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                              PTRACE_O_TRACECLONE | PTRACE_O_TRACESYSGOOD;
constexpr long observed_options = base_options | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESECCOMP;
/// PTRACE_O_TRACESYSGOOD marks a system-call stop in this way.
constexpr int syscall_stop_signal = SIGTRAP | 0x80;

pid_t start_tracee(const std::function<int()> &child_main) {
  std::array<int, 2> barrier{};
  const pid_t child = pipe2(barrier.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) {
    close(barrier[1]);
    char unused = 0;
    std::ignore = read(barrier[0], &unused, 1);
    try {
      _exit(is_interrupted() ? EXIT_FAILURE : child_main());
    } catch (...) {
      _exit(EXIT_FAILURE);
    }
  }
  if (child < 0 || ptrace(PTRACE_SEIZE, child, 0, base_options) != 0) {
    const std::string cause = std::strerror(errno);
    if (child > 0) {
      kill(child, SIGKILL);
    }
    throw Error(fmt::format("the build cannot be followed: {}. Recording needs ptrace, which a "
                            "debugger or a sandbox around tare can take away",
                            cause),
                Exit::Refused);
  }
  forward_relayed_signals(child);
  // The build gets Ctrl-Z only through its tracer, which must therefore keep running.
  for (const int job_control_signal : {SIGTSTP, SIGTTIN, SIGTTOU}) {
    std::signal(job_control_signal, SIG_IGN);
  }
  std::ranges::for_each(barrier, close);
  return child;
}

bool is_compiler_or_linker(const std::string &program) {
  const Tool tool = tool_named(program);
  return tool == Tool::Compiler || tool == Tool::Linker || program.ends_with("/lld");
}

class Tracer {
public:
  Tracer(pid_t root, const ExecHandler &on_exec) : root_(root), on_exec_(on_exec) {}

  int run() {
    while (!root_status_ && handle_next_event(0)) {
    }
    forward_relayed_signals(0);
    if (is_interrupted()) {
      const auto handle_pending_events = [this] {
        while (handle_next_event(WNOHANG)) {
        }
        return has_children_;
      };
      // After a signal to the process group, the others are already cleaning up.
      if (!was_signal_forwarded()) {
        wait_for_descendants(handle_pending_events);
      }
      terminate_descendants(handle_pending_events);
    }
    // A compile in the background needs its tracer.
    while (running_invocation_count_ > 0 && handle_next_event(0)) {
    }
    const int status = root_status_.value_or(0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

private:
  struct Tracee {
    std::shared_ptr<InvocationObserver> observer; ///< Null outside an invocation.
    bool is_invocation_root = false;
    std::optional<SyscallTracer> syscalls;
  };

  /// Returns false if there is no event.
  bool handle_next_event(int wait_options) {
    int status = 0;
    const pid_t id = waitpid(-1, &status, __WALL | wait_options);
    has_children_ = id >= 0;
    if (id <= 0) {
      return false;
    }
    if (WIFSTOPPED(status)) {
      handle_stop(id, status);
      return true;
    }
    if (const auto entry = tracees_.extract(id); entry && entry.mapped().is_invocation_root) {
      --running_invocation_count_;
    }
    if (id == root_) {
      root_status_ = status;
    }
    return true;
  }

  /// A new thread or process may stop before its creator reports the fork.
  Tracee &find_tracee(pid_t id) {
    const auto [entry, is_new] = tracees_.try_emplace(id);
    if (is_new && running_invocation_count_ > 0) {
      const pid_t leader = read_status_field(id, "Tgid");
      if (const auto creator = tracees_.find(leader != id ? leader : read_status_field(id, "PPid"));
          creator != tracees_.end()) {
        entry->second.observer = creator->second.observer;
        if (const std::optional<SyscallTracer> &syscalls = creator->second.syscalls) {
          entry->second.syscalls = syscalls->copy_for_child();
        }
      }
    }
    return entry->second;
  }

  void handle_stop(pid_t id, int status) {
    const int event = status >> 16;
    const int signal = WSTOPSIG(status);
    Tracee &tracee = find_tracee(id);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
      // Stopped by job control, and to stay so.
      ptrace(PTRACE_LISTEN, id, 0, 0);
      return;
    }
    if (event == PTRACE_EVENT_EXEC) {
      handle_exec(id, tracee);
      if (!tracee.observer && traces_others(Process(id).program())) {
        ptrace(PTRACE_DETACH, id, 0, 0);
        tracees_.erase(id);
        return;
      }
    } else if (event == PTRACE_EVENT_EXIT && tracee.is_invocation_root) {
      unsigned long exit_status = 1;
      ptrace(PTRACE_GETEVENTMSG, id, 0, &exit_status);
      if (exit_status == 0) {
        tracee.observer->on_success(Process(id));
      }
      *tracee.observer = {};
    } else if (tracee.syscalls &&
               (event == PTRACE_EVENT_SECCOMP || signal == syscall_stop_signal)) {
      if (const std::optional<FileAccess> access = tracee.syscalls->handle_stop(id)) {
        report_file_access(tracee, *access);
      }
    }
    const bool is_signal_delivery = event == 0 && signal != syscall_stop_signal;
    ptrace(tracee.syscalls && tracee.syscalls->needs_every_syscall() ? PTRACE_SYSCALL : PTRACE_CONT,
           id, 0, static_cast<long>(is_signal_delivery ? signal : 0));
  }

  void handle_exec(pid_t id, Tracee &tracee) {
    const Process process(id);
    if (!root_status_ && (!tracee.observer || tracee.is_invocation_root)) {
      if (std::optional<InvocationObserver> observer = on_exec_(process)) {
        tracee.observer = std::make_shared<InvocationObserver>(std::move(*observer));
        running_invocation_count_ += std::exchange(tracee.is_invocation_root, true) ? 0 : 1;
        ptrace(PTRACE_SETOPTIONS, id, 0, observed_options);
      }
    }
    if (!tracee.observer) {
      return;
    }
    const std::string program = process.program();
    if (!tracee.syscalls && tracee.observer->on_file_access && is_compiler_or_linker(program)) {
      tracee.syscalls.emplace();
    }
    if (tracee.syscalls) {
      tracee.syscalls->handle_exec(id);
      report_file_access(tracee, {FileAccess::Kind::Read, program});
    }
  }

  static void report_file_access(const Tracee &tracee, const FileAccess &access) {
    if (tracee.observer->on_file_access) {
      tracee.observer->on_file_access(access);
    }
  }

  /// A process can have only one tracer, and the leak checker of a sanitized program is one.
  bool traces_others(const std::string &program) {
    if (program.starts_with("/usr/")) {
      return is_any(fs::path(program).filename().string(),
                    {"gdb", "strace", "ltrace", "lldb-server"});
    }
    std::error_code ignored;
    const auto [entry, added] =
        sanitized_.try_emplace({program, fs::last_write_time(program, ignored)});
    if (const auto file = added ? llvm::MemoryBuffer::getFile(program) : std::errc::io_error) {
      const llvm::StringRef bytes = (*file)->getBuffer();
      entry->second = bytes.contains("LeakSanitizer") || bytes.contains("san.so.");
    }
    return entry->second;
  }

  pid_t root_;
  const ExecHandler &on_exec_;
  std::optional<int> root_status_;
  bool has_children_ = true;
  std::map<pid_t, Tracee> tracees_;
  std::size_t running_invocation_count_ = 0;
  std::map<std::pair<std::string, fs::file_time_type>, bool> sanitized_;
};

} // namespace

std::string Process::link(std::string_view name) const {
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/{}/{}", id_, name), ignored);
}

Words Process::list(std::string_view name) const {
  Words words;
  const std::string text = read_process_file(id_, name);
  for (llvm::StringRef rest = text; !rest.empty(); rest = rest.split('\0').second) {
    words.push_back(rest.split('\0').first.str());
  }
  return words;
}

Seconds Process::get_cpu_time() const {
  // utime, stime, cutime and cstime are fields 14 to 17, and the name in parentheses is field 2.
  const std::string stat = read_process_file(id_, "stat");
  llvm::SmallVector<llvm::StringRef> fields;
  llvm::StringRef(stat).rsplit(") ").second.split(fields, ' ');
  double tick_count = 0;
  for (std::size_t number = 14; number <= 17 && number - 3 < fields.size(); ++number) {
    double ticks = 0;
    llvm::to_float(fields[number - 3], ticks);
    tick_count += ticks;
  }
  return Seconds(tick_count / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

int trace_function(const std::function<int()> &child_main, const ExecHandler &on_exec) {
  throw_if_interrupted();
  set_subreaper(true);
  return Tracer(start_tracee(child_main), on_exec).run();
}

int trace_command(const Words &command, const ExecHandler &on_exec) {
  const auto execute_command = [&] {
    execvp(command.front().c_str(), pointers_to(command).data());
    const int failure = errno;
    fmt::print(stderr, "tare: {}: {}\n", command.front(), std::strerror(failure));
    return failure == ENOENT ? 127 : 126;
  };
  return trace_function(execute_command, on_exec);
}

} // namespace tare
