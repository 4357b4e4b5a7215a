#include "build/syscall_tracer.h"

#include "base/files.h"
#include "base/process_tree.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>
#include <re2/re2.h>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace tare {
namespace {

struct PathSyscall {
  std::uint32_t number = 0;
  FileAccess::Kind kind = FileAccess::Kind::Read; ///< A Read has the flags of open after its path.
  std::size_t path_index = 0;
  bool has_directory_argument = false; ///< It precedes the path.
};

constexpr auto path_syscalls = std::to_array<PathSyscall>({
    {SYS_openat, FileAccess::Kind::Read, 1, true},
    {SYS_statx, FileAccess::Kind::Lookup, 1, true},
    {SYS_renameat2, FileAccess::Kind::Write, 3, true},
#ifdef SYS_newfstatat
    {SYS_newfstatat, FileAccess::Kind::Lookup, 1, true},
#endif
#ifdef SYS_renameat
    {SYS_renameat, FileAccess::Kind::Write, 3, true},
#endif
#ifdef SYS_open
    {SYS_open, FileAccess::Kind::Read, 0},
    {SYS_stat, FileAccess::Kind::Lookup, 0},
    {SYS_rename, FileAccess::Kind::Write, 1},
#endif
});

#ifdef __x86_64__
std::vector<sock_filter> make_seccomp_filter() {
  const auto load = [](std::size_t offset) {
    return sock_filter BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
  };
  const sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_filter trace = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
  std::vector<sock_filter> filter{load(offsetof(seccomp_data, arch)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                  allow, load(offsetof(seccomp_data, nr)),
                                  // glibc's fstat is newfstatat with AT_EMPTY_PATH.
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 4),
                                  load(offsetof(seccomp_data, args[3])),
                                  BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, 0, 1), allow,
                                  trace};
  const auto trace_syscall = [&](std::uint32_t number) {
    filter.insert(filter.end(), {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), trace});
  };
  for (const PathSyscall &syscall : path_syscalls) {
    trace_syscall(syscall.number);
  }
  trace_syscall(SYS_chdir);
  trace_syscall(SYS_fchdir);
  filter.push_back(allow);
  return filter;
}
#endif

} // namespace

SyscallTracer SyscallTracer::copy_for_child() const {
  SyscallTracer child = *this;
  child.memory_descriptor_.reset();
  return child;
}

void SyscallTracer::handle_exec(pid_t process) {
  memory_descriptor_.reset();
  static const RE2 loader_mapping(R"((?m)^(\w+)-(\w+) r-xp .*/ld[-\d][^/\n]*\.so[.\d]*$)");
  loader_start_ = loader_end_ = 0;
  RE2::PartialMatch(read_process_file(process, "maps"), loader_mapping, RE2::Hex(&loader_start_),
                    RE2::Hex(&loader_end_));
}

#ifdef __x86_64__
void SyscallTracer::start_injected_syscall(pid_t thread) {
  user_regs_struct registers{};
  if (ptrace(PTRACE_GETREGS, thread, 0, &registers) != 0) {
    return;
  }
  saved_registers_ = registers;
  if (stage_ == Stage::SetNoNewPrivileges) {
    registers.orig_rax = SYS_prctl;
    registers.rdi = PR_SET_NO_NEW_PRIVS;
    registers.rsi = 1;
    registers.rdx = registers.r10 = registers.r8 = 0;
  } else {
    // The stack is unused below the red zone.
    constexpr std::uint64_t stack_offset = 1024;
    static const std::vector<sock_filter> filter = make_seccomp_filter();
    const std::uint64_t address = registers.rsp - stack_offset;
    const std::array<std::uint64_t, 2> program{filter.size(), address + sizeof(sock_fprog)};
    std::ignore = pwrite(*memory_descriptor_, filter.data(), filter.size() * sizeof(sock_filter),
                         static_cast<off_t>(program[1]));
    const bool is_written = pwrite(*memory_descriptor_, program.data(), sizeof program,
                                   static_cast<off_t>(address)) == sizeof program;
    registers.orig_rax = SYS_seccomp;
    registers.rdi = SECCOMP_SET_MODE_FILTER;
    registers.rsi = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    registers.rdx = is_written ? address : 0;
  }
  ptrace(PTRACE_SETREGS, thread, 0, &registers);
}

void SyscallTracer::finish_injected_syscall(pid_t thread, bool has_failed) {
  if (!saved_registers_) {
    return;
  }
  constexpr int syscall_instruction_size = 2;
  saved_registers_->rip -= syscall_instruction_size;
  saved_registers_->rax = saved_registers_->orig_rax;
  ptrace(PTRACE_SETREGS, thread, 0, &*saved_registers_);
  saved_registers_.reset();
  if (has_failed) {
    stage_ = Stage::Unfiltered;
  } else {
    stage_ = stage_ == Stage::SetNoNewPrivileges ? Stage::InstallFilter : Stage::Filtered;
  }
}
#else
void SyscallTracer::start_injected_syscall(pid_t) {}
void SyscallTracer::finish_injected_syscall(pid_t, bool) {}
#endif

std::string SyscallTracer::read_path(pid_t thread, int directory_descriptor,
                                     std::uint64_t address) {
  // A read that reaches an unmapped page returns the bytes before it.
  llvm::SmallString<256> path;
  std::array<char, 256> chunk{};
  for (std::size_t length = chunk.size(); length == chunk.size() && path.size() < PATH_MAX;) {
    const ssize_t size = pread(*memory_descriptor_, chunk.data(), chunk.size(),
                               static_cast<off_t>(address + path.size()));
    length = strnlen(chunk.data(), std::max<ssize_t>(size, 0));
    path.append(chunk.data(), chunk.data() + length);
  }
  if (!path.empty() && !path.starts_with("/")) {
    std::error_code ignored;
    if (working_directory_.empty()) {
      working_directory_ = fs::read_symlink(fmt::format("/proc/{}/cwd", thread), ignored);
    }
    const std::string directory =
        directory_descriptor == AT_FDCWD
            ? working_directory_
            : fs::read_symlink(fmt::format("/proc/{}/fd/{}", thread, directory_descriptor), ignored)
                  .string();
    path.insert(path.begin(), '/');
    path.insert(path.begin(), directory.begin(), directory.end());
  }
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/false);
  return path.str().str();
}

std::optional<FileAccess> SyscallTracer::handle_stop(pid_t thread) {
  __ptrace_syscall_info info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) <= 0) {
    return std::nullopt;
  }
  if (!memory_descriptor_) {
    memory_descriptor_ = {
        new int(open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDWR | O_CLOEXEC)),
        [](const int *descriptor) {
          close(*descriptor);
          delete descriptor;
        }};
  }
  if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
    finish_injected_syscall(thread, info.exit.is_error != 0);
    return std::nullopt;
  }
  // A 32-bit program has other system call numbers.
  if ((info.arch & __AUDIT_ARCH_64BIT) == 0) {
    return std::nullopt;
  }
  if (info.op == PTRACE_SYSCALL_INFO_ENTRY &&
      (stage_ == Stage::SetNoNewPrivileges || stage_ == Stage::InstallFilter)) {
    start_injected_syscall(thread);
    return std::nullopt;
  }
  // `entry` and `seccomp` start with the same members.
  if (info.entry.nr == SYS_chdir || info.entry.nr == SYS_fchdir) {
    working_directory_.clear();
  }
  const auto *syscall = std::ranges::find(path_syscalls, info.entry.nr, &PathSyscall::number);
  if (syscall == path_syscalls.end() ||
      (info.instruction_pointer >= loader_start_ && info.instruction_pointer < loader_end_)) {
    return std::nullopt;
  }
  const std::size_t path_index = syscall->path_index;
  const int directory_descriptor = syscall->has_directory_argument
                                       ? static_cast<int>(info.entry.args[path_index - 1])
                                       : AT_FDCWD;
  FileAccess access{syscall->kind,
                    read_path(thread, directory_descriptor, info.entry.args[path_index])};
  if (access.kind == FileAccess::Kind::Read &&
      (info.entry.args[path_index + 1] & O_ACCMODE) != O_RDONLY) {
    access.kind = FileAccess::Kind::Write;
  }
  return access.path.empty() ? std::nullopt : std::optional(std::move(access));
}

} // namespace tare
