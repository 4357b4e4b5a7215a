#include "cli/recorded.h"

#include "cli/io.h"
#include "graph/recorded.h"

#include <fmt/core.h>

namespace tare {

Loaded load_with_objects(const SharedOptions &shared, Inputs inputs, const LinkOptions &options,
                         DebugNeeds more) {
  const std::optional<RecordedTarget> target =
      shared.files.size() == 1 ? recorded_link_of(shared.files.front(), complain) : std::nullopt;
  Loaded loaded{std::move(inputs), {}, {}};
  loaded.files = load_programs(loaded.inputs, options, shared.workers, more);
  warn(loaded.files.warnings);
  if (target) {
    std::string obstacle;
    loaded.objects = load_recorded_objects(*target, loaded.files.programs.front(), options,
                                           shared.workers, obstacle);
    if (!loaded.objects) {
      loaded.files.assumptions.push_back(
          fmt::format("The recorded link's objects are not used: {}.", obstacle));
    }
  }
  return loaded;
}

} // namespace tare
