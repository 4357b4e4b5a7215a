// What the command line asks for. Only parser.cpp knows how it is spelled.
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "compare/budget.h"
#include "graph/loading.h"
#include "profile/rollup.h"
#include "report/report.h"
#include "transform/shrink/trade.h"
#include "waste/finding.h"

namespace tare {

enum class Colour : std::uint8_t { Auto, Always, Never };

struct SharedOptions {
  std::vector<std::string> files;
  std::vector<std::string> debug_files;
  Format format = Format::Text;
  Colour colour = Colour::Auto;
  std::string output; ///< Empty for standard output.
  std::optional<std::size_t> rows;
  std::vector<Budget> budgets;
  Workers workers;
  char **arguments = nullptr; ///< The whole command line.

  [[nodiscard]] std::size_t row_limit() const { return rows.value_or(20); }
};

/// How bytes are grouped, chosen and ranked.
struct RowOptions {
  std::vector<View> views;
  std::string filter;
  SortKey sort = SortKey::Larger;
};

struct SizeOptions : RowOptions {
  bool ranges = false;
};

struct DiffOptions {
  RowOptions rows;
  std::vector<std::size_t> vary; ///< Indexes into `what_names()`.
  bool check = false;
  bool sizes_only = false;
  std::optional<Amount> max_growth;
};

struct WasteOptions {
  std::vector<WasteKind> kinds;
  LinkOptions link;
};

struct WhyOptions {
  bool top = false; ///< There is no pattern: rank all symbols.
  LinkOptions link;
};

struct RecordOptions {
  std::vector<std::string> command;
  std::string compile_commands; ///< Where to write them; empty for nowhere.
};

/// For the commands that build and test. Times are in seconds.
struct BuildOptions {
  std::string launcher;
  std::string test;
  std::optional<double> test_timeout;
};

struct ShrinkRequest : BuildOptions {
  std::vector<Trade> allowed;
  double time_limit = 60;
  std::string benchmark;
  std::optional<double> max_slowdown; ///< In percent.
};

struct MergeRequest : BuildOptions {
  std::vector<std::string> flags; ///< What followed `--`.
  std::string compiler;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;
  std::vector<std::string> api_headers;
  std::string header;
  bool line_directives = false;
};

struct FixRequest : BuildOptions {
  std::vector<std::string> private_headers;
  std::optional<double> time_limit;
  bool apply = false;
  bool check = false;
  bool sarif = false;
  std::uint64_t max_waste = 0;
};

Exit run_fix(const SharedOptions &shared, const FixRequest &request);
Exit run_merge(const SharedOptions &shared, const MergeRequest &request);
Exit run_record(const RecordOptions &options);
Exit run_shrink(const SharedOptions &shared, const ShrinkRequest &request);
Exit run_overview(const SharedOptions &shared);
Exit run_size(const SharedOptions &shared, const SizeOptions &options);
Exit run_waste(const SharedOptions &shared, const WasteOptions &options);

Exit run_flags(const SharedOptions &shared);
Exit run_diff(const SharedOptions &shared, const DiffOptions &options);
Exit run_snapshot(const SharedOptions &shared);
/// The pattern is the first of the files.
Exit run_why(SharedOptions shared, const WhyOptions &options);

/// Parses the command line and runs the command. Throws Error.
Exit run_command_line(int argc, char **argv);

} // namespace tare
