#include "build/input_scan.h"

#include "base/file_metadata.h"
#include "base/workers.h"
#include "build/step_files.h"
#include "build/tracer.h"

#include <thread>

namespace tare {

void scan_unobserved_units(std::vector<Step> &steps, InputFileTable &table) {
  std::vector<Step *> units;
  for (Step &step : steps) {
    if (step.kind == StepKind::Compile && step.input_files.empty()) {
      units.push_back(&step);
      // The preprocessor does not show the files that the assembler includes.
      step.may_differ_on_replay |= step.language.starts_with("assembler");
    }
  }
  if (units.empty() || is_interrupted()) {
    return;
  }
  // The last argument, a make target, tells the tracer the unit's index.
  const auto preprocess_units = [&] {
    Workers(std::thread::hardware_concurrency())
        .for_each(units.size(), [&](std::size_t index, std::size_t) {
          const Step &unit = *units[index];
          run({unit.compile_command({"-w", "-M"}) + Words{"-MT", std::to_string(index)},
               unit.directory, unit.environment});
        });
    return EXIT_SUCCESS;
  };
  trace_function(
      preprocess_units, [&](const Process &process) -> std::optional<InvocationObserver> {
        const Words arguments = process.arguments();
        std::size_t index = 0;
        if (arguments.empty() || llvm::StringRef(arguments.back()).getAsInteger(10, index) ||
            index >= units.size()) {
          return std::nullopt;
        }
        Step *unit = units[index];
        const auto log = std::make_shared<AccessLog>(table, *unit, arguments);
        return InvocationObserver{
            [log](const FileAccess &access) { log->add_access(access); },
            [log, unit](const Process &) {
              InputFiles files = select_input_files(*unit, log->get_input_files());
              if (std::ranges::all_of(files, [&](const auto &file) {
                    return get_modification_time(file->path) / std::micro::den <=
                           unit->start_time_ms;
                  })) {
                unit->input_files = std::move(files);
                // The compile may have read older text from a precompiled header.
                unit->may_differ_on_replay |= has_precompiled_input(*unit);
              }
            }};
      });
}

} // namespace tare
