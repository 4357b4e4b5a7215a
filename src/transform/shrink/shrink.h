// Finds the smallest build of a target that preserves its link manifest and passes its test.
#pragma once

#include "transform/shrink/candidate_tester.h"
#include "transform/shrink/search.h"

namespace tare {

struct ShrinkOptions {
  std::string output;
  Trades allowed_trades;
  Seconds time_limit{60};
  TesterOptions tester;
};

/// What a trade that was not taken would give.
struct TradePrice {
  Trade trade;
  std::optional<std::uint64_t> saved_bytes; ///< Of the file; none if there was no time to measure.
  std::string obstacle;                     ///< Why it cannot be taken, if so.
};

struct ShrinkResult {
  std::string target;
  const Step *link = nullptr;
  std::vector<const Step *> units;
  std::string output;
  Sizes before;
  std::uint64_t loaded_bytes_before = 0;
  std::vector<AcceptedStep> steps; ///< The last is what was written.
  Variation flags;
  Words commands;        ///< What to run after the link.
  Words files;           ///< Written beside the output.
  Words generated_files; ///< Those that the link flags name, relative to the link's directory.
  bool needs_lto_archiver = false;
  bool is_tested = false;
  Words test_warnings;
  std::optional<double> slowdown_percent;
  std::vector<TradePrice> prices;
  std::vector<Rejection> rejections;
  std::size_t tried_count = 0;
  std::size_t untried_count = 0;
  Words prebuilt;
  Seconds search_time{};
};

/// `status` gets a line on what is happening, from any thread. `warn` gets what the user should
/// know before the search, and not after it. Throws Error.
ShrinkResult shrink(const RecordedTarget &target, Replay &replay, const ShrinkOptions &options,
                    const Notify &status, const Notify &warn);

} // namespace tare
