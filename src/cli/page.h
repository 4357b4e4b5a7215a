// `--format html` for `tare FILE`, `size` and `waste`, which share one page.
#pragma once

#include "cli/options.h"
#include "report/html/program_page.h"

namespace tare {

/// Writes the page of inputs that were loaded with `page_needs`, and checks their budgets.
Exit emit_page(const SharedOptions &shared, const Inputs &inputs, const Programs &programs,
               WasteSource waste, PageOptions options);

Exit run_size_page(const SharedOptions &shared, const PageOptions &options);

} // namespace tare
