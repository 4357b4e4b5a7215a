// `tare waste`
#include "cli/io.h"
#include "cli/page.h"
#include "cli/recorded.h"
#include "report/waste_report.h"

namespace tare {

Exit run_waste(const SharedOptions &shared, const WasteOptions &options) {
  const bool as_page = shared.format == Format::Html;
  const Loaded loaded = load_with_objects(shared, open_inputs(shared, /*folders=*/true),
                                          options.link, as_page ? page_needs({}) : DebugNeeds());
  const Waste waste = loaded.waste(options.kinds, shared.workers);
  if (as_page) {
    return emit_page(shared, loaded.inputs, loaded.files, [&] { return &waste; },
                     {.findings_first = true});
  }
  emit(waste_report(waste, shared.row_limit()), shared);
  return Exit::Done;
}

} // namespace tare
