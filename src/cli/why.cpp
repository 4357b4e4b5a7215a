// `tare why`
#include "cli/io.h"
#include "cli/recorded.h"
#include "report/why_report.h"

namespace tare {

Exit run_why(SharedOptions shared, const WhyOptions &options) {
  std::string pattern;
  if (!options.top) {
    pattern = llvm::StringRef(shared.files.front()).trim();
    shared.files.erase(shared.files.begin());
    if (pattern.empty() || shared.files.empty()) {
      throw Error(
          "give a pattern and then the files, or --top and the files; see 'tare why --help'");
    }
  }
  const Loaded loaded =
      load_with_objects(shared, open_inputs(shared, /*folders=*/true), options.link);
  const auto explain_in = [&](const Programs &programs) {
    return explain(programs, pattern, shared.row_limit(), shared.workers);
  };
  Explanations found = explain_in(loaded.objects ? *loaded.objects : loaded.files);
  // The start-up code and the system's archives are only in the linked file.
  if (loaded.objects && found.matches.empty()) {
    found = explain_in(loaded.files);
  }
  emit(why_report(found, pattern), shared);
  return Exit::Done;
}

} // namespace tare
