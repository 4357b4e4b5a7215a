#include "report/html/program_page.h"

#include "base/phase.h"
#include "profile/survey.h"
#include "report/html/chains.h"
#include "report/html/findings.h"
#include "report/overview_report.h"
#include "report/printable.h"

namespace tare {
namespace {

/// Without the names of the inputs that the filter excludes. A single input is the page's title, so
/// it is excluded only by a filter on input names.
std::vector<std::string> get_listed_paths(const PageSubject &subject, const PageOptions &options,
                                          const FilterResult &filter_result) {
  std::vector<std::string> paths(subject.paths.begin(), subject.paths.end());
  if (options.filter && (paths.size() > 1 || std::ranges::any_of(options.filtered, [](View view) {
                           return view == View::Input || view == View::Member;
                         }))) {
    const std::set included(filter_result.input_names.begin(), filter_result.input_names.end());
    std::erase_if(paths,
                  [&](const std::string &path) { return !included.contains(printable(path)); });
  }
  return paths.empty() ? std::vector{std::string(filtered_out_label)} : paths;
}

void write_about(Json &json, const PageSubject &subject, const PageOptions &options,
                 const FilterResult &filter_result) {
  write_start(json, options);
  write_printable(json, "files", get_listed_paths(subject, options, filter_result));
  json.text("description", describe_inputs(subject.inputs, subject.programs));
  write_usage(json, subject.usage);
  Document remarks;
  Survey found;
  for (const Program &program : subject.programs.programs) {
    for (const Part &part : program.parts()) {
      found.add(part.profile);
    }
  }
  for (const std::string &note : found.notes(needs_of(page_views(options.by)))) {
    remarks.emplace_back(Paragraph{note, Tone::Faint});
  }
  add_filtered_out(remarks, filter_result.excluded_sizes);
  if (!subject.usage.budgets.empty()) {
    add_usage(remarks, subject.usage);
  }
  write_document(json, "remarks", remarks);
}

void write_page(const PageSubject &subject, const PageOptions &options, Workers workers,
                llvm::raw_ostream &out) {
  auto graphs = workers.start([&] {
    std::deque<Keeping> each;
    for (const Program &program : subject.programs.programs) {
      phase("keeping", [&] { each.emplace_back(program); });
    }
    return each;
  });
  Inventory inventory(page_views(options.by), workers);
  phase("inventory", [&] { inventory.take(subject.inputs, subject.programs); });
  const Waste *waste = subject.waste();
  const Sites sites(subject.programs, inventory, waste);
  auto details = workers.start([&] {
    Page more;
    phase("chains", [&] { write_chains(more, inventory, graphs.get()); });
    if (waste != nullptr) {
      phase("findings", [&] { write_findings(more, *waste, sites); });
    }
    return more;
  });
  phase("ledger", [&] { inventory.charge(sites.claims()); });
  Page page;
  const FilterResult filter_result = inventory.write(page, options);
  page.take(details.get());
  page.json("about", [&](Json &json) { write_about(json, subject, options, filter_result); });
  page.write(out, workers);
}

} // namespace

DebugNeeds page_needs(const std::vector<View> &by) { return needs_of(page_views(by)).debug; }

Report program_page(const PageSubject &subject, const PageOptions &options, Workers workers) {
  return {.html = [&subject, &options, workers](llvm::raw_ostream &out) {
    write_page(subject, options, workers, out);
  }};
}

} // namespace tare
