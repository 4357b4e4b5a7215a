// Runs other programs, and stops them at a deadline or when the user interrupts tare.
#pragma once

#include "base/interruption.h"
#include "base/words.h"

#include <array>
#include <chrono>
#include <optional>

namespace tare {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Deadline = std::optional<Clock::time_point>;

inline Clock::time_point from_now(Seconds time) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(time);
}

struct Command {
  Words words;
  std::string directory;            ///< Empty for the current one.
  std::optional<Words> environment; ///< NAME=value; tare's own if there is none.
  /// For a command of the user's, which may need to clean up: all descendants of this process get
  /// SIGTERM before SIGKILL, so no other command may be running. Otherwise only the command's
  /// process group is killed.
  bool terminates_gracefully = false;
  /// A pipe to use for its output, in place of a new one. It stays open.
  std::optional<std::array<int, 2>> output_pipe;
};

struct Outcome {
  bool succeeded = false;
  bool timed_out = false;
  std::string output; ///< Standard output and error together, or why it could not start.
  Seconds time{};

  /// The line that best tells why it failed.
  [[nodiscard]] std::string cause() const;
};

/// Nothing that the command starts outlives the call. Throws Interrupted.
Outcome run(const Command &command, Deadline deadline = {});

Words own_environment();
/// The value of a variable in a list of NAME=value; empty if it is not there.
std::string value_in(const Words &environment, std::string_view name);

} // namespace tare
