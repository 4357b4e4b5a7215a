#include "base/process_tree.h"

#include "base/files.h"

#include <fmt/core.h>
#include <llvm/Support/MemoryBuffer.h>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

namespace tare {
namespace {

constexpr std::chrono::seconds grace_period(3);

std::vector<pid_t> list_descendants() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (fs::directory_iterator entry("/proc", ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (pid_t process = 0;
        !llvm::StringRef(entry->path().filename().string()).getAsInteger(10, process)) {
      children.emplace(read_status_field(process, "PPid"), process);
    }
  }
  std::vector<pid_t> descendants{getpid()};
  for (std::size_t index = 0; index < descendants.size(); ++index) {
    while (const auto child = children.extract(descendants[index])) {
      descendants.push_back(child.mapped());
    }
  }
  return {descendants.begin() + 1, descendants.end()};
}

/// Stops the descendants before it sends `signal`, so that none forks a child that misses it.
void signal_descendants(int signal) {
  constexpr int max_scan_count = 20;
  std::set<pid_t> stopped;
  bool has_new_process = true;
  for (int scan_count = 0; has_new_process && scan_count < max_scan_count; ++scan_count) {
    has_new_process = false;
    for (const pid_t process : list_descendants()) {
      if (stopped.insert(process).second) {
        has_new_process = true;
        kill(process, SIGSTOP);
      }
    }
  }
  for (const int number : {signal, SIGCONT}) {
    for (const pid_t process : stopped) {
      kill(process, number);
    }
  }
}

} // namespace

std::string read_process_file(pid_t process, std::string_view name) {
  const auto file = llvm::MemoryBuffer::getFileAsStream(fmt::format("/proc/{}/{}", process, name));
  return file ? (*file)->getBuffer().str() : "";
}

pid_t read_status_field(pid_t process, std::string_view name) {
  const std::string status = read_process_file(process, "status");
  llvm::StringRef rest = llvm::StringRef(status).split(fmt::format("\n{}:", name)).second.ltrim();
  pid_t value = 0;
  return rest.consumeInteger(10, value) ? 0 : value;
}

void set_subreaper(bool is_enabled) { prctl(PR_SET_CHILD_SUBREAPER, is_enabled ? 1UL : 0UL); }

bool reap_children() {
  pid_t reaped = 0;
  do {
    reaped = waitpid(-1, nullptr, WNOHANG);
  } while (reaped > 0);
  return reaped == 0;
}

void wait_for_descendants(ChildReaper reap) {
  const auto deadline = std::chrono::steady_clock::now() + grace_period;
  while (reap() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void terminate_descendants(ChildReaper reap) {
  // The wait after SIGKILL is bounded too, since a process of another user cannot be killed.
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (reap()) {
      signal_descendants(signal);
      wait_for_descendants(reap);
    }
  }
}

} // namespace tare
