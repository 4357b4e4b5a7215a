// The report of `tare waste`.
#pragma once

#include "report/report.h"
#include "waste/waste.h"

namespace tare {

/// Shows the `limit` largest findings, or all for 0. The report refers to `waste`, which must
/// outlive it.
Report waste_report(const Waste &waste, std::size_t limit);

/// Its detail, and where it is.
std::string describe_finding(const Finding &finding, const Waste &waste);
/// A saving, with a tilde if it is an estimate.
Cell saving_cell(std::uint64_t bytes, bool exact);
std::string format_source(SourceLocation source);
void write_waste_totals(Json &out, const Waste &waste);
void write_source(Json &json, SourceLocation source);

} // namespace tare
