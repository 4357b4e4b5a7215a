// Runs the user's test, or benchmark, with a candidate standing at the target's path.
#pragma once

#include "base/process.h"
#include "build/session.h"

namespace tare {

struct TestOptions {
  std::string command; ///< Empty for no test.
  std::optional<Seconds> timeout;
  bool is_benchmark = false;
};

class Tester {
public:
  /// Runs the command on the original, and on a target that is broken on purpose. Throws Error, as
  /// a failed gate, unless the original passes.
  Tester(const Session &session, const TestOptions &options);

  /// Why passing proves nothing; empty if it does.
  [[nodiscard]] const std::string &doubt() const { return doubt_; }
  Outcome run_with(const std::string &candidate);
  /// Returns the doubt. Throws Error, as a failed gate, if a candidate made with `change` fails.
  std::string require_pass(const std::string &candidate, std::string_view change);

private:
  Outcome run_on(std::string_view bytes);

  const Session &session_;
  const RecordedTarget &target_;
  std::string command_;
  std::string noun_;
  Seconds timeout_;
  /// Whether candidates come at least a second apart. A benchmark is run too often for that, unless
  /// it is found to need it.
  bool spaces_candidates_ = false;
  std::string doubt_;
};

/// The last lines of a failed test's output, on one line.
std::string last_words(const Outcome &outcome);

} // namespace tare
