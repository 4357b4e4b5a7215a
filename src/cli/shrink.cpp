// `tare shrink`
#include "cli/io.h"
#include "cli/products.h"
#include "cli/progress.h"
#include "report/shrink_report.h"

namespace tare {

Exit run_shrink(const SharedOptions &shared, const ShrinkRequest &request) {
  if (shared.output.empty() || shared.files.size() > 1) {
    throw Error("shrink takes one target, and -o with a name for the smaller file");
  }
  if (request.benchmark.empty() == request.max_slowdown.has_value()) {
    throw Error("--benchmark and --max-slowdown go together");
  }
  catch_interruptions();
  const RecordedTarget target =
      open_target(shared.files.empty() ? "" : shared.files.front(), complain);
  const ShrinkOptions options{
      shared.output,
      {request.allowed.begin(), request.allowed.end()},
      Seconds(request.time_limit),
      {test_options(request), request.benchmark, request.max_slowdown.value_or(0)}};
  const Session session(*target.recording, &target, shared.workers);
  Progress progress;
  Replay replay(session, progress.replay_options(shared, request.launcher));
  const ShrinkResult result = shrink(
      target, replay, options, [&](std::string_view activity) { progress.set(activity); },
      [&](std::string_view message) { progress.warn(message); });
  progress.clear();
  emit_beside_product(shrink_report(result), shared);
  return gate(result.test_warnings);
}

} // namespace tare
