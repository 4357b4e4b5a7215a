// What is to be merged, whether a recording, a compilation database or a list of files tells it.
#pragma once

#include "build/baseline.h"
#include "build/validate/unit_analysis.h"

namespace tare::merge {

struct Job {
  std::shared_ptr<const Recording> recording;
  const RecordedTarget *target = nullptr; ///< Null where tare made the steps up.
  Step link; ///< For a library that is not linked, a partial link stands in.
  bool is_unlinked = false;
  std::vector<const Step *> merged;
  /// Linked as they were: C++, assembly, and what was excluded.
  std::vector<const Step *> left_out;
  /// Why a C unit that the user did not exclude is among those.
  std::vector<std::pair<const Step *, std::string>> isolation_reasons;
  ScriptPatterns script;
  UnitAnalyses analyses;
  UnitSet unused;
  Words prebuilt;
  Words libraries; ///< That were given for a library that is not linked, and that its users need.

  [[nodiscard]] const std::string &root() const { return recording->root(); }
};

/// The steps that would build sources, or the units of a database, into one program.
std::shared_ptr<const Recording> make_up_recording(const Words &files, const Words &flags,
                                                   const std::string &compiler);

/// The files and symbols that the command line names.
struct Selection {
  Words excluded_patterns;
  Words kept_symbols;
  Words api_headers;
};

/// `target` is null for a recording that was made up. Throws Error if no C unit is left to merge,
/// or if a part of `selection` matches nothing.
Job plan_job(std::shared_ptr<const Recording> recording, const RecordedTarget *target,
             const Selection &selection, Replay &replay);

/// For units without `main`.
void treat_as_unlinked(Job &job);

} // namespace tare::merge
