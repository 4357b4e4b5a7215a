#include "transform/shrink/candidate_tester.h"

#include <fmt/core.h>

namespace tare {

CandidateTester::CandidateTester(const Session &session, const TesterOptions &options)
    : target_(session.get_target()), max_slowdown_percent_(options.max_slowdown_percent) {
  if (!options.test.command.empty()) {
    test_.emplace(session, options.test);
  }
  if (!options.benchmark.empty()) {
    benchmark_.emplace(session, TestOptions{options.benchmark, options.test.timeout, true});
  }
}

std::string CandidateTester::test_candidate(const std::string &candidate, bool is_original) {
  if (has_effective_test()) {
    if (const Outcome outcome = test_->run_with(candidate); !outcome.succeeded) {
      return "the test fails; " + last_words(outcome);
    }
  }
  slowdown_percent_.reset();
  if (is_original || !benchmark_ || !benchmark_->doubt().empty()) {
    return "";
  }
  // Noise only ever adds time, so the fastest of several runs, taken in turn, is the truest.
  Seconds before = Seconds::max();
  Seconds after = Seconds::max();
  constexpr int min_run_count = 3;
  constexpr int max_run_count = 5;
  for (int runs = 1; runs <= max_run_count; ++runs) {
    before = std::min(before, benchmark_->run_with(target_.path).time);
    const Outcome outcome = benchmark_->run_with(candidate);
    if (!outcome.succeeded) {
      return "the benchmark fails; " + last_words(outcome);
    }
    after = std::min(after, outcome.time);
    slowdown_percent_ = 100 * (after / before - 1);
    if (runs >= min_run_count && *slowdown_percent_ <= max_slowdown_percent_) {
      return "";
    }
  }
  return fmt::format("the benchmark takes {:.0f}% longer", *slowdown_percent_);
}

Words CandidateTester::get_warnings() const {
  Words found;
  for (const std::optional<Tester> *tester : {&test_, &benchmark_}) {
    if (*tester && !(*tester)->doubt().empty()) {
      found.push_back((*tester)->doubt());
    }
  }
  return found;
}

} // namespace tare
