// Finds a target's duplicated header objects, and makes a patch that is proved and measured.
#pragma once

#include "build/measure.h"
#include "build/tester.h"
#include "source/fix/facts.h"

namespace tare::fix {

struct Options {
  std::string patch; ///< Where to write it.
  Words private_headers;
  bool apply = false;
  std::optional<Seconds> time_limit;
  TestOptions test;
};

/// One object of a header, and what became of it.
struct Entry {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  Cost cost;
  bool is_estimate = false;
  std::string remedy; ///< `inline`, `constexpr` or `extern`.
  std::string detail; ///< Of the remedy, or else why there is none.
};

struct Fixed {
  std::string target;
  Sizes before; ///< As the build leaves it, stripped or not.
  Sizes after;
  BuiltSize bare_before;
  BuiltSize bare_after;
  std::vector<Entry> fixed; ///< Both lists have the costliest first.
  std::vector<Entry> skipped;
  std::map<std::string, std::uint64_t> gain_if_private; ///< By header.
  /// By header: the language standard that its edits need, such as `C++17`.
  std::map<std::string, std::string> required_standards;
  std::string patch;
  std::string base; ///< Where the patch applies.
  Words files;
  bool applied = false;
  bool tested = false;
  Words doubts;
  std::size_t units = 0;
  std::size_t parsed = 0;
  std::size_t tried = 0;
  std::size_t untried = 0;
};

/// Throws Error, and then has written nothing.
Fixed fix(const RecordedTarget &target, Replay &replay, const Options &options,
          const Notify &status);

struct CheckResult {
  std::vector<Entry> findings;
  Words read_files; ///< The project's sources and headers.
};

/// For the compiles of a recording, without building: the constants that several of them keep.
CheckResult check(Replay &replay, const Notify &status);

} // namespace tare::fix
