#include "build/partial_link.h"

#include "base/sorted.h"
#include "build/settings.h"

namespace tare {

Step partial_link_of(const Step &step, const Step &unit) {
  Step partial = step;
  partial.kind = StepKind::Link;
  partial.tool = unit.tool;
  partial.environment = unit.environment;
  partial.directory = step.kind == StepKind::Link ? step.directory : unit.directory;
  partial.output = "library.o";
  partial.flags = machine_options(unit) + Words{"-r", "-nostdlib"};
  partial.inputs.clear();
  for (const StepInput &input : step.kind == StepKind::Link
                                    ? step.inputs
                                    : std::vector{StepInput{step.output, step.digest}}) {
    append(partial.flags, Words{"-Wl,--whole-archive", input.path, "-Wl,--no-whole-archive"});
    partial.inputs.push_back({input.path, input.digest, partial.flags.size() - 2});
  }
  return partial;
}

} // namespace tare
