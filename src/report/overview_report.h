// The one screen of `tare FILE`.
#pragma once

#include "report/size_report.h"
#include "waste/waste.h"

namespace tare {

struct Overview {
  std::vector<std::string> paths;
  std::string description; ///< Such as "x86-64 executable".
  SizeResult kinds;
  SizeResult symbols;
  Waste waste;
  std::size_t rows = 0; ///< How many findings to show; 0 for all.
  bool has_units = false;
  bool can_be_shrunk = false;
  std::string command_options; ///< What the suggested commands must repeat, such as --debug-file.
};

/// The report refers to `overview`, which must outlive it.
Report overview_report(const Overview &overview);

/// Such as "Executable for x86-64".
std::string describe_inputs(const Inputs &inputs, const Programs &programs);
/// What a row of the `kind` view holds, in plain words.
std::string_view meaning_of(std::string_view kind);

} // namespace tare
