// The report of `tare size`.
#pragma once

#include "profile/rollup.h"
#include "report/budget_report.h"

namespace tare {

struct SizeResult {
  std::vector<View> views;
  Row root;
  Sizes filtered_out;
  SortKey sort = SortKey::Larger;
  Usage usage;
  std::vector<std::string> notes;
};

/// The report refers to `result`, which must outlive it.
Report size_report(const SizeResult &result);

/// The rows of a rollup, without a total.
Grid size_grid(const SizeResult &result);
/// Adds nothing if the filter left nothing out.
void add_filtered_out(Document &page, Sizes sizes);
std::vector<std::string_view> names_of(const std::vector<View> &views);
void write_rows(Json &json, std::string_view key, const Row &parent);

} // namespace tare
