// Recordings, journals and compilation databases, and what is asked of their steps.
#include "fuzzing.h"

#include "build/arguments.h"
#include "build/compile_commands.h"
#include "build/journal_file.h"
#include "build/ninja_deps.h"
#include "build/recording_file.h"
#include "build/relocation.h"
#include "compare/recorded_facts.h"

namespace tare::fuzz {

void try_input(Bytes bytes) {
  if (as_text(bytes).starts_with('[')) {
    // A response file would be one of this machine's.
    if (std::ranges::count(bytes, '@') == 0) {
      read_compile_commands(file_with(bytes));
    }
    return;
  }
  if (as_text(bytes).starts_with("{\"entries\"")) {
    try {
      encode_journal(decode_journal(as_text(bytes), "/nowhere/.tare"), "/nowhere/.tare");
    } catch (const Malformed &error) {
      throw Error(error.what());
    }
    return;
  }
  if (as_text(bytes).starts_with('#')) {
    const std::string record = make_renewed_deps_record(as_text(bytes), "app", 0, 1);
    require(record.empty() ||
            make_renewed_deps_record(std::string(as_text(bytes)) + record, "app", 1, 1) == record);
    return;
  }
  const Recording recording = decode_recording("input", as_text(bytes));
  for (const Step &step : recording.steps()) {
    std::ignore = recording.units_of(step);
    std::ignore = recording.find_target_step({step.output});
    std::ignore = recording.list_contributing_steps(step);
    relocate_paths(step.output, recording.get_moves());
    std::ignore = step.compile_command({});
    linker_values(step, {"T", "L", "version-script"});
    flags_for(step, step.flags);
    is_partial_link(step);
    collects_sections(step);
    parse_options(step.flags, Language::Cxx, "");
  }
  std::ignore = recording.targets();
  encode_compile_commands(recording.updated(recording.steps()));
  const std::string stored = encode_recording(recording);
  require(encode_recording(decode_recording("input", stored)) == stored);
}

} // namespace tare::fuzz
