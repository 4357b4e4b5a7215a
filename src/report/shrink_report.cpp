#include "report/shrink_report.h"

#include "base/units.h"
#include "report/build_snippets.h"
#include "report/product_fields.h"
#include "report/test_verdict.h"

#include <fmt/format.h>

namespace tare {
namespace {

struct StepSaving {
  const AcceptedStep *step;
  std::int64_t saved_file;
  std::int64_t saved_loaded;
};

std::vector<StepSaving> get_step_savings(const ShrinkResult &result) {
  std::vector<StepSaving> savings;
  std::uint64_t file = result.before.file;
  std::uint64_t loaded = result.loaded_bytes_before;
  for (const AcceptedStep &step : result.steps) {
    const Candidate &next = step.candidate;
    savings.push_back({&step, change(next.sizes.file, std::exchange(file, next.sizes.file)),
                       change(next.loaded_bytes, std::exchange(loaded, next.loaded_bytes))});
  }
  return savings;
}

void add_shrunk_size(const ShrinkResult &result, Document &page) {
  const std::uint64_t stripped = result.steps.front().candidate.sizes.file;
  const std::uint64_t after = result.steps.back().candidate.sizes.file;
  page.emplace_back(Paragraph{
      after == stripped
          ? fmt::format("{} is {} bytes. Nothing was found that beats stripping {}.",
                        code(result.output), after, code(result.target))
          : fmt::format("{} is {} bytes: {:.1f}% less than {} when stripped ({} bytes).",
                        code(result.output), after,
                        100 - (100 * static_cast<double>(after) / static_cast<double>(stripped)),
                        code(result.target), stripped),
      Tone::Strong});
  page.emplace_back(test_verdict(result.is_tested, result.test_warnings));
  if (result.slowdown_percent) {
    page.emplace_back(Paragraph{
        fmt::format("The benchmark's time changes by {:+.1f}%.", *result.slowdown_percent)});
  }
}

Grid make_step_grid(const ShrinkResult &result) {
  Grid grid{{{"file"}, {"change"}, {"loaded"}, {"step", Column::Kind::Text}}, {}};
  grid.add({std::to_string(result.before.file), {}, {}, {"as built", Tone::Faint}});
  for (const auto &[step, file, loaded] : get_step_savings(result)) {
    const auto changed = [](std::int64_t saved) {
      return saved == 0 ? Cell("0", Tone::Faint) : Cell(fmt::format("{:+}", -saved));
    };
    const std::optional<Trade> trade = step->transformation.trade;
    grid.add({std::to_string(step->candidate.sizes.file), changed(file), changed(loaded),
              step->transformation.get_title() +
                  (trade ? fmt::format(" (trade: {})", get_trade_name(*trade)) : "")});
  }
  return grid;
}

void add_flags_to_keep(const ShrinkResult &result, Document &page) {
  page.emplace_back(Heading{"To keep it"});
  for (Listing &listing : generate_build_snippets(
           {result.link, result.units, result.flags.compile_flags, result.flags.unit_flags,
            result.flags.link_flags, result.generated_files})) {
    page.emplace_back(std::move(listing));
  }
  page.emplace_back(Listing{Words{"# After the link"} + result.commands});
  if (result.needs_lto_archiver) {
    page.emplace_back(Paragraph{
        "If the link misses symbols from an archive, make that with `gcc-ar`.", Tone::Faint});
  }
  const std::string output = shell_word(result.output);
  const std::string debug = shell_word(result.files.front());
  Words files;
  std::ranges::transform(result.files, std::back_inserter(files), code);
  page.emplace_back(Paragraph{
      fmt::format("Also written: {}. To debug: {}. To compare: {}.", fmt::join(files, ", "),
                  code(fmt::format("gdb -s {} -e {}", debug, output)),
                  code(fmt::format("tare diff {} {} --debug-file {}", shell_word(result.target),
                                   output, debug))),
      Tone::Faint});
}

void add_what_is_left(const ShrinkResult &result, Document &page) {
  if (!result.prices.empty()) {
    Grid grid{{{"saves"}, {"--allow", Column::Kind::Text}, {"what it costs", Column::Kind::Text}},
              {}};
    for (const TradePrice &price : result.prices) {
      grid.add({price.saved_bytes ? Cell(std::to_string(*price.saved_bytes))
                                  : Cell(price.obstacle.empty() ? "no time" : "-", Tone::Faint),
                std::string(get_trade_name(price.trade)),
                price.obstacle.empty()
                    ? Cell(std::string(trade_costs[static_cast<std::size_t>(price.trade)]))
                    : Cell("not possible: " + price.obstacle, Tone::Faint)});
    }
    page.insert(page.end(), {Heading{"Trades not taken"}, std::move(grid)});
  }
  Grid refused{{{"", Column::Kind::Text}, {"", Column::Kind::Text}}, {}};
  for (const Rejection &rejection : result.rejections) {
    if (!rejection.is_routine) {
      refused.add({rejection.name, {rejection.reason, Tone::Faint}});
    }
  }
  if (!refused.rows.empty()) {
    page.insert(page.end(), {Heading{"Left out"}, std::move(refused)});
  }
  const bool lacks_prices = std::ranges::any_of(result.prices, [](const TradePrice &price) {
    return !price.saved_bytes && price.obstacle.empty();
  });
  page.emplace_back(
      Paragraph{fmt::format("{} of {} in {:.0f} s{}.", count_of(result.tried_count, "build"),
                            count_of(result.units.size(), "unit"), result.search_time.count(),
                            result.untried_count != 0
                                ? fmt::format("; a longer `--time-limit` would try {} more",
                                              result.untried_count)
                            : lacks_prices ? "; a longer `--time-limit` would price every trade"
                                           : ""),
                Tone::Faint});
  if (!result.prebuilt.empty()) {
    page.emplace_back(
        Paragraph{fmt::format("No recorded step made {}{}, so that code is as it was. If your "
                              "build does, clean and record it again.",
                              code(result.prebuilt.front()),
                              result.prebuilt.size() > 1
                                  ? fmt::format(" and {} more", result.prebuilt.size() - 1)
                                  : ""),
                  Tone::Warning});
  }
}

void write_shrink_json(const ShrinkResult &result, Json &out) {
  const Candidate &after = result.steps.back().candidate;
  out.text("target", result.target);
  write_built_size(out, "before", {{result.before, result.loaded_bytes_before}});
  write_built_size(out, "stripped",
                   {{result.steps.front().candidate.sizes, result.loaded_bytes_before}});
  write_built_size(out, "after", {{after.sizes, after.loaded_bytes}});
  write_test_verdict(out, result.is_tested, result.test_warnings);
  write_build_flags(out, result.flags.compile_flags, result.flags.link_flags);
  out.objects("unit_flags", result.flags.unit_flags, [&](const auto &entry) {
    out.text("source", entry.first->source_path());
    out.texts("flags", entry.second);
  });
  out.texts("commands", result.commands);
  out.texts("files", result.files);
  out.objects("steps", get_step_savings(result), [&](const StepSaving &saving) {
    const Transformation &transformation = saving.step->transformation;
    out.text("name", transformation.get_title());
    out.sizes(saving.step->candidate.sizes);
    out.signed_number("saved_bytes", saving.saved_file);
    out.signed_number("saved_loaded_bytes", saving.saved_loaded);
    transformation.trade ? out.text("trade", get_trade_name(*transformation.trade))
                         : out.null("trade");
  });
  out.objects("trades_left", result.prices, [&](const TradePrice &price) {
    out.text("name", get_trade_name(price.trade));
    price.saved_bytes ? out.number("saved_bytes", *price.saved_bytes) : out.null("saved_bytes");
    out.text("cost", trade_costs[static_cast<std::size_t>(price.trade)]);
    price.obstacle.empty() ? out.null("obstacle") : out.text("obstacle", price.obstacle);
  });
  out.objects("rejected", result.rejections, [&](const Rejection &rejection) {
    out.text("name", rejection.name);
    out.text("reason", rejection.reason);
  });
  out.texts("prebuilt", result.prebuilt);
  out.number("unit_count", result.units.size());
  out.number("tried", result.tried_count);
  out.number("untried", result.untried_count);
  out.real("search_seconds", result.search_time.count());
  result.slowdown_percent ? out.real("slowdown_percent", *result.slowdown_percent)
                          : out.null("slowdown_percent");
}

} // namespace

Report shrink_report(const ShrinkResult &result) {
  const auto document = [&result] {
    Document page;
    add_shrunk_size(result, page);
    page.emplace_back(make_step_grid(result));
    add_flags_to_keep(result, page);
    add_what_is_left(result, page);
    return page;
  };
  const auto csv = [&result](Csv &out) {
    out.header({"step", "file_bytes", "memory_bytes", "saved_bytes", "saved_loaded_bytes"});
    for (const auto &[step, file, loaded] : get_step_savings(result)) {
      out.text(step->transformation.get_title())
          .sizes(step->candidate.sizes)
          .signed_number(file)
          .signed_number(loaded)
          .end_row();
    }
  };
  return {document, [&result](Json &out) { write_shrink_json(result, out); }, csv};
}

} // namespace tare
