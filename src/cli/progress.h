// A line on standard error that tells what a long command is doing.
#pragma once

#include "build/replay.h"
#include "cli/options.h"

namespace tare {

/// A terminal has one line rewritten. A log gets a line now and then.
class Progress {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { clear(); }

  void set(std::string_view activity);
  /// Prints a warning that stays, above the line.
  void warn(std::string_view message);
  void clear();
  /// For a replay that reports its steps here.
  ReplayOptions replay_options(const SharedOptions &shared, const std::string &launcher);

private:
  void draw();

  std::mutex mutex_;
  std::string activity_;
  std::string steps_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
  bool on_screen_ = false;
};

} // namespace tare
