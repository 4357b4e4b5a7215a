// The HTML page of `tare FILE`, `size` and `waste`.
#pragma once

#include "report/budget_report.h"
#include "report/html/page.h"
#include "waste/waste.h"

namespace tare {

/// Gives the waste, or null for a page without it. It may wait, so it is asked as late as can be.
using WasteSource = llvm::function_ref<const Waste *()>;

struct PageSubject {
  const std::vector<std::string> &paths;
  const Inputs &inputs;
  const Programs &programs; ///< Loaded with `page_needs`.
  const Usage &usage;
  WasteSource waste;
};

DebugNeeds page_needs(const std::vector<View> &by);

/// The report refers to its arguments, which must outlive it.
Report program_page(const PageSubject &subject, const PageOptions &options, Workers workers);

} // namespace tare
