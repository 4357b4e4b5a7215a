#include "cli/page.h"

#include "cli/io.h"
#include "cli/recorded.h"
#include "compare/summing.h"

namespace tare {

Exit emit_page(const SharedOptions &shared, const Inputs &inputs, const Programs &programs,
               WasteSource waste, PageOptions options) {
  Usage usage{totals_of(inputs, programs, limits_a_section(shared.budgets)), {}};
  usage.budgets = check_budgets(shared.budgets, usage.totals);
  options.rows = shared.rows;
  const PageSubject subject{shared.files, inputs, programs, usage, waste};
  emit(program_page(subject, options, shared.workers), shared);
  return gate(budget_failures(usage));
}

Exit run_size_page(const SharedOptions &shared, const PageOptions &options) {
  const Loaded loaded = load_with_objects(shared, open_inputs(shared), {}, page_needs(options.by));
  // Savings are those of whole files, and would not fit the totals that a filter leaves.
  const auto found =
      shared.workers
          .start([&] {
            return options.filter ? std::optional<Waste>() : loaded.waste({}, shared.workers);
          })
          .share();
  return emit_page(
      shared, loaded.inputs, loaded.files, [&] { return found.get() ? &*found.get() : nullptr; },
      options);
}

} // namespace tare
