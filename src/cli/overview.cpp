// `tare FILE`
#include "cli/io.h"
#include "cli/page.h"
#include "cli/recorded.h"
#include "compare/summing.h"
#include "report/overview_report.h"

namespace tare {

Exit run_overview(const SharedOptions &shared) {
  if (shared.format == Format::Html) {
    return run_size_page(shared, {});
  }
  const Loaded loaded = load_with_objects(shared, open_inputs(shared), {});
  const Inputs &inputs = loaded.inputs;
  const Programs &programs = loaded.files;
  Overview overview;
  overview.paths = shared.files;
  overview.description = describe_inputs(inputs, programs);
  overview.rows = shared.rows.value_or(5);
  Usage &usage = overview.kinds.usage;
  usage.totals = totals_of(inputs, programs, limits_a_section(shared.budgets));
  usage.budgets = check_budgets(shared.budgets, usage.totals);
  auto sizes = shared.workers.start([&] {
    const Workers alone(1);
    overview.kinds.views = {View::Kind};
    overview.kinds.root = roll_up_programs(inputs, programs, {View::Kind}, alone)
                              .finish({0, SortKey::File, {}}, alone);
    RowChoice largest{overview.rows, SortKey::Larger, {}};
    largest.names_only = true;
    overview.symbols.root =
        roll_up_programs(inputs, programs, {View::Symbol}, alone).finish(largest, alone);
  });
  Waste waste = loaded.waste({}, shared.workers);
  sizes.get();
  overview.waste = std::move(waste);
  overview.has_units = std::ranges::any_of(programs.programs, [](const Program &program) {
    return program.parts().front().profile.debug.present;
  });
  overview.can_be_shrunk =
      shared.files.size() == 1 && !programs.programs.empty() && programs.programs.front().linked();
  for (const std::string &path : shared.debug_files) {
    overview.command_options += " --debug-file " + shell_word(path);
  }
  emit(overview_report(overview), shared, /*one_screen=*/true);
  return gate(budget_failures(usage));
}

} // namespace tare
