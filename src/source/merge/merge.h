// Writes a C program as one file, proves it, builds it and measures it.
#pragma once

#include "build/measure.h"
#include "build/tester.h"
#include "source/merge/flags.h"

namespace tare::merge {

struct Options {
  std::string output;
  Words keep;
  Words api_headers;
  std::string header; ///< Where to write those as one; empty for nowhere.
  bool line_directives = false;
  TestOptions test;
};

struct Rename {
  std::string from;
  std::string to;
  std::string kind;
  std::string source; ///< `file:line`
};

struct Merged {
  std::string output;
  std::string header;
  Flags flags;
  std::string command;
  Words units;
  Words left_out;
  /// The source and the reason, for each C unit that tare itself left out.
  std::vector<std::pair<std::string, std::string>> isolation_reasons;
  std::size_t headers = 0;
  std::size_t variants = 0;
  std::size_t lines = 0;
  std::vector<Rename> renamed;
  Words made_static;
  Words removed;
  std::vector<Conflict> conflicts;
  Words ignored_warnings;
  BuiltSize separate;
  BuiltSize merged;
  std::optional<BuiltSize> with_lto;
  bool tested = false;
  Words doubts;
  double own_cpu_seconds = 0; ///< Reading, merging and checking, without any build.
};

/// Throws Error if the result or its header would overwrite anything but an earlier one.
void check_outputs(const Options &options, const Recording &recording, const std::string &target);

/// Throws Error, and then has written nothing.
Merged merge(Job job, const Options &options, Replay &replay, const Notify &status);

} // namespace tare::merge
