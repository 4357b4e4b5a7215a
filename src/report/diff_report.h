// The report of `tare diff`: diff_document.cpp for people, diff_report.cpp for programs.
#pragma once

#include "base/units.h"
#include "compare/comparison.h"
#include "report/budget_report.h"

namespace tare {

struct DiffResult {
  Comparison comparison;
  Usage usage;                       ///< Of the last build.
  std::vector<std::string> failures; ///< Of the gates that were asked for.
};

/// The report refers to `result`, which must outlive it.
Report diff_report(const DiffResult &result);
Document diff_document(const DiffResult &result);

/// All of the document but its rows, which the HTML page shows in its own way.
struct DiffPassages {
  Document setup;
  Grid totals;
  Document side_effects;
  Document gates;
};
/// `omit_names` drops the notes that cite symbols, units or sections of the whole builds.
DiffPassages diff_passages(const DiffResult &result, bool omit_names = false);

/// "Of +312 KiB, about 298 KiB is unreachable code that gc would remove."
std::string explain_mismatch(const Mismatch &mismatch, const Snapshot &before,
                             const Snapshot &after);
/// The `what` names of the settings that could not be compared, each once.
std::vector<std::string_view> unknown_names(const Comparison &comparison);

} // namespace tare
