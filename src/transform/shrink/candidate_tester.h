// Decides whether a candidate passes the user's test, and is fast enough.
#pragma once

#include "build/tester.h"

namespace tare {

struct TesterOptions {
  TestOptions test;
  std::string benchmark; ///< Empty for none.
  double max_slowdown_percent = 0;
};

class CandidateTester {
public:
  /// Throws Error, as a failed gate, if a command fails with the original.
  CandidateTester(const Session &session, const TesterOptions &options);

  /// Returns why it fails, or nothing. The original's own code is not timed against itself.
  std::string test_candidate(const std::string &candidate, bool is_original);
  [[nodiscard]] bool has_effective_test() const { return test_ && test_->doubt().empty(); }
  /// Why a command that was given proves nothing.
  [[nodiscard]] Words get_warnings() const;
  /// Of the candidate that was last timed.
  [[nodiscard]] std::optional<double> get_slowdown_percent() const { return slowdown_percent_; }

private:
  const RecordedTarget &target_;
  std::optional<Tester> test_;
  std::optional<Tester> benchmark_;
  double max_slowdown_percent_;
  std::optional<double> slowdown_percent_;
};

} // namespace tare
