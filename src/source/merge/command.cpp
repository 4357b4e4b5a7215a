// `tare merge`
#include "build/arguments.h"
#include "cli/io.h"
#include "cli/products.h"
#include "cli/progress.h"
#include "source/merge/report.h"

namespace tare {

Exit run_merge(const SharedOptions &shared, const MergeRequest &request) {
  if (shared.output.empty()) {
    throw Error("merge needs -o with a name for the C file");
  }
  if (!request.header.empty() && request.api_headers.empty()) {
    throw Error("--header writes the headers that --api names; give at least one");
  }
  catch_interruptions();
  const std::string first = shared.files.empty() ? "" : shared.files.front();
  const bool is_recorded = shared.files.size() <= 1 && language_by_suffix(first, "cc").empty() &&
                           !llvm::StringRef(first).ends_with_insensitive(".json");
  if (is_recorded ? !request.flags.empty() || !request.compiler.empty() : !request.test.empty()) {
    throw Error(
        is_recorded
            ? "a recorded target has its own compiler and flags; give those only with sources"
            : "--test needs a recorded target, at whose path the merged program can stand");
  }
  const std::optional<RecordedTarget> target =
      is_recorded ? std::optional(open_target(first, complain)) : std::nullopt;
  const auto recording =
      target ? target->recording
             : merge::make_up_recording(shared.files, request.flags,
                                        request.compiler.empty() ? value_in(own_environment(), "CC")
                                                                 : request.compiler);
  const merge::Options options{shared.output,           request.keep,
                               request.api_headers,     request.header,
                               request.line_directives, test_options(request)};
  merge::check_outputs(options, *recording, target ? target->path : first);
  const Session session(*recording, target ? &*target : nullptr, shared.workers);
  Progress progress;
  Replay replay(session, progress.replay_options(shared, request.launcher));
  progress.set("checking the recorded build");
  const merge::Merged result =
      merge::merge(merge::plan_job(recording, target ? &*target : nullptr,
                                   {request.exclude, request.keep, request.api_headers}, replay),
                   options, replay, [&](std::string_view activity) { progress.set(activity); });
  progress.clear();
  emit_beside_product(merge::report_of(result, shared.row_limit()), shared);
  return gate(result.doubts);
}

} // namespace tare
