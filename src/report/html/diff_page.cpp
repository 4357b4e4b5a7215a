#include "report/html/diff_page.h"

#include "compare/label_matching.h"

namespace tare {
namespace {

void add_ledger(Page &page, const Comparison &comparison, const std::vector<View> &views,
                const PageOptions &options, Workers workers) {
  const std::vector<Snapshot> &builds = comparison.builds;
  std::array<MatchedLabels, view_names.size()> by_view;
  const auto matched = [&](View view) -> auto & { return by_view[static_cast<std::size_t>(view)]; };
  for (const View view : views) {
    matched(view) = match_labels(builds, view, workers);
  }
  Ledger ledger(views, builds.size());
  std::vector<LabelId> labels;
  for (std::size_t build = 0; build < builds.size(); ++build) {
    const std::vector<Sizes> &sizes = builds[build].leaves.sizes;
    for (std::size_t leaf = 0; leaf < sizes.size(); ++leaf) {
      const auto row_in = [&](auto &rows) {
        labels.clear();
        for (const View view : rows.views) {
          labels.push_back(matched(view).of_leaf[build][leaf]);
        }
        return rows.shared(labels);
      };
      ledger.charge(row_in(ledger.items), row_in(ledger.spots), build, sizes[leaf]);
    }
  }
  ledger.write(page, [&](View view) { return texts_of(matched(view).texts); }, options, workers);
}

} // namespace

Report diff_page(const DiffResult &result, const std::vector<View> &views,
                 const PageOptions &options, Workers workers) {
  const auto html = [&result, &views, &options, workers](llvm::raw_ostream &out) {
    Page page;
    add_ledger(page, result.comparison, views, options, workers);
    const DiffPassages passages =
        diff_passages(result, /*omit_names=*/static_cast<bool>(options.filter));
    page.json("about", [&](Json &json) {
      write_start(json, options);
      write_printable(json, "files", result.comparison.names);
      json.flag("firmware", result.usage.totals.firmware);
      json.object("diff", [&] {
        write_document(json, "setup", passages.setup);
        write_document(json, "totals", {passages.totals});
        write_document(json, "effects", passages.side_effects);
      });
      write_document(json, "remarks", passages.gates);
    });
    page.write(out, workers);
  };
  return {.html = html};
}

} // namespace tare
