// `tare fix`
#include "base/sorted.h"
#include "build/compile_commands.h"
#include "build/old_location.h"
#include "cli/io.h"
#include "cli/products.h"
#include "cli/progress.h"
#include "elf/input.h"
#include "source/fix/check_report.h"
#include "source/fix/report.h"

namespace tare {
namespace {

/// The file itself, the one in a folder, or with no name one in the usual places. Empty where a
/// recorded target is meant.
std::string find_database(const std::string &name) {
  for (const std::string &folder : name.empty() ? Words{".", "build"} : Words{name}) {
    if (const std::string path = fs::path(folder) / "compile_commands.json"; is_file(path)) {
      return path;
    }
  }
  if (name.empty() && Workspace::near(name).empty()) {
    throw Error("no compile_commands.json is here or in build/, and no build is recorded; give the "
                "path of a database or of a recorded target");
  }
  return is_file(name) && elf::is_binary(map_file(name).bytes) ? "" : name;
}

/// The units of a database, or of a recorded target.
Recording units_to_check(const SharedOptions &shared, const std::string &name) {
  const auto protect = [&](const Recording &recording, const std::string &input) {
    protect_inputs(shared, {input});
    if (!shared.output.empty() && shared.output != "-") {
      check_product(shared.output, recording, input);
    }
  };
  if (const std::string database = find_database(name); !database.empty()) {
    Recording listed(fs::current_path(), read_compile_commands(database));
    if (listed.steps().empty()) {
      throw Error(database + ": lists no source");
    }
    refuse_copied_database(database, listed.steps());
    protect(listed, database);
    return listed;
  }
  const RecordedTarget target = open_target(name, complain, TargetAccess::ReadOnly);
  refuse_old_location_references(target, target.recording->list_contributing_steps(*target.step));
  protect(*target.recording, target.path);
  std::vector<Step> units;
  for (const Step *unit : target.recording->units_of(*target.step)) {
    units.push_back(*unit);
  }
  if (units.empty()) {
    throw Error(short_path(target.path) + ": no recorded unit goes into it", Exit::Refused);
  }
  return {target.recording->root(), std::move(units)};
}

Exit run_check(SharedOptions shared, const FixRequest &request, const std::string &name) {
  if (request.apply || !request.test.empty()) {
    throw Error("check mode builds nothing, so it takes neither --apply nor --test");
  }
  const Recording recording = units_to_check(shared, name);
  const Session session(recording, nullptr, shared.workers);
  Progress progress;
  Replay replay(session, progress.replay_options(shared, ""));
  const fix::CheckResult result =
      fix::check(replay, [&](std::string_view activity) { progress.set(activity); });
  const std::vector<fix::Entry> &findings = result.findings;
  progress.clear();
  // The report quotes the sources and headers, which are inputs too.
  append(shared.files, result.read_files);
  protect_inputs(shared, shared.files);
  request.sarif
      ? write_output(shared, [&](llvm::raw_ostream &out) { fix::write_sarif(findings, out); })
      : emit(fix::report_of(findings), shared);
  const std::uint64_t bytes = fix::total_bytes(findings);
  return gate(
      request.check && bytes > request.max_waste
          ? Words{fmt::format("copies of {} waste about {}",
                              count_of(findings.size(), "header constant"), format_size(bytes))}
          : Words());
}

} // namespace

Exit run_fix(const SharedOptions &shared, const FixRequest &request) {
  if (shared.files.size() > 1) {
    throw Error("fix takes one target; put quotes around a --private pattern");
  }
  catch_interruptions();
  const std::string name = shared.files.empty() ? "" : shared.files.front();
  if (request.check || request.sarif || llvm::StringRef(name).ends_with_insensitive(".json")) {
    return run_check(shared, request, name);
  }
  const RecordedTarget target = open_target(name, complain);
  if (!shared.output.empty()) {
    const auto is_patch = [](std::string_view text) {
      return starts_with_any(text, {"--- ", "diff "});
    };
    // With nothing to fix, an earlier run left an empty patch.
    const bool is_empty = is_file(shared.output) && fs::is_empty(shared.output);
    check_product(shared.output, *target.recording, target.path,
                  is_empty ? nullptr : Recogniser(is_patch));
  }
  const fix::Options options{
      shared.output.empty() ? short_path(target.workspace.path_of("fix.patch")) : shared.output,
      request.private_headers, request.apply,
      request.time_limit ? std::optional(Seconds(*request.time_limit)) : std::nullopt,
      test_options(request)};
  const Session session(*target.recording, &target, shared.workers);
  Progress progress;
  Replay replay(session, progress.replay_options(shared, request.launcher));
  const fix::Fixed result =
      fix::fix(target, replay, options, [&](std::string_view activity) { progress.set(activity); });
  progress.clear();
  emit_beside_product(fix::report_of(result, shared.row_limit()), shared);
  return gate(result.doubts);
}

} // namespace tare
