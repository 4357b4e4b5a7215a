#include "build/preprocess.h"

#include "base/process.h"

namespace tare {

std::optional<std::string> run_compiler(Step unit, const Words &added_flags) {
  // `__FILE__` and `__TIME__` must not differ between two runs on one source.
  unit.source = unit.source_path();
  Outcome outcome = run({unit.compile_command(added_flags + Words{"-w"}), unit.directory,
                         unit.environment + Words{"SOURCE_DATE_EPOCH=0"}});
  return outcome.succeeded ? std::optional(std::move(outcome.output)) : std::nullopt;
}

} // namespace tare
