#include "cli/progress.h"

#include "cli/io.h"
#include "report/printable.h"

#include <fmt/core.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

namespace tare {

void Progress::set(std::string_view activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = activity;
  draw();
}

void Progress::warn(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  clear();
  tare::warn({std::string(message)});
}

void Progress::clear() {
  if (std::exchange(on_screen_, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

void Progress::draw() {
  const bool terminal =
      llvm::sys::Process::StandardErrIsDisplayed() && value_in(own_environment(), "TERM") != "dumb";
  const Clock::time_point now = Clock::now();
  if (!terminal && now - drawn_ < std::chrono::seconds(15)) {
    return;
  }
  drawn_ = now;
  on_screen_ = terminal;
  const std::string line = fmt::format("tare: {:.0f} s, {}{}", Seconds(now - start_).count(),
                                       printable(activity_), steps_);
  std::fputs((terminal ? "\r\x1b[K" + shorten(line, 79) : line + "\n").c_str(), stderr);
}

ReplayOptions Progress::replay_options(const SharedOptions &shared, const std::string &launcher) {
  Words words = split_words(launcher);
  if (!words.empty()) {
    const auto found = llvm::sys::findProgramByName(words.front());
    if (!found || !llvm::sys::fs::can_execute(*found)) {
      throw Error(fmt::format("--launcher: {} is no program that can be run", words.front()));
    }
    words.front() = fs::absolute(*found);
  }
  return {shared.workers, std::move(words), [this](std::size_t ended, std::size_t asked) {
            const std::scoped_lock lock(mutex_);
            steps_ = ended == asked ? "" : fmt::format(" [{}/{}]", ended, asked);
            draw();
          }};
}

} // namespace tare
