// ELF files and archives, through every stage: headers, symbols, relocations, unwind data, the
// instruction decoders, the graph and the detectors.
#include "fuzzing.h"

#include "compare/snapshot_file.h"
#include "elf/requirements.h"
#include "report/html/program_page.h"
#include "report/waste_report.h"
#include "report/why_report.h"

namespace tare::fuzz {
namespace {

void try_snapshot(const Inputs &inputs, Workers workers) {
  Snapshot snapshot = take_snapshot(inputs, all_views(), false, workers);
  const elf::Input &input = inputs.files.front();
  require(input.archive || snapshot.totals.sizes.file == input.members.front().file.bytes.size());
  const std::string stored = encode_snapshot(snapshot);
  try {
    decode_snapshot("", as_bytes(stored));
  } catch (const Error &) {
    require(false);
  }
}

void try_reports(const Inputs &inputs, Workers workers) {
  const Programs programs = load_programs(inputs, {}, workers, page_needs({}));
  const Waste waste = find_waste(programs, {}, workers);
  write_every_format(waste_report(waste, 3));
  write_every_format(why_report(explain(programs, "*", 3, workers), "*"));
  program_page({{inputs.files.front().path}, inputs, programs, {}, [&] { return &waste; }}, {},
               workers)
      .html(llvm::nulls());
  try {
    for (const Program &program : programs.programs) {
      elf::dynamic_symbol_versions(program.first_image());
      elf::gnu_properties(program.first_image());
    }
  } catch (const Malformed &damage) {
    throw Error(damage.what());
  }
}

} // namespace

void try_input(Bytes bytes) {
  // A thin archive would name files of this machine.
  if (as_text(bytes).starts_with("!<thin>")) {
    return;
  }
  const std::vector files{elf::open_input("/nowhere/input", {bytes, nullptr})};
  // The last byte of the ELF identification is padding, and so is free to choose.
  const bool reports = bytes.size() > 15 && bytes[15] % 2 == 1;
  (reports ? try_reports : try_snapshot)({files, DebugFiles({}, files)}, Workers(1));
}

} // namespace tare::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  const bool changed = seed % 16 != 0 && tare::fuzz::mutate_a_section(
                                             {data, size}, seed / 16, [](std::string_view name) {
                                               return !name.starts_with(".debug");
                                             });
  return changed ? size : LLVMFuzzerMutate(data, size, room);
}
