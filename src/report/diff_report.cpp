#include "report/diff_report.h"

#include "base/sorted.h"

#include <fmt/core.h>

namespace tare {
namespace {

void write_sides(Json &out, std::span<const Sizes> sizes) {
  out.object("old", [&] { out.sizes(sizes.front()); });
  out.object("new", [&] { out.sizes(sizes.back()); });
  out.object("delta", [&] {
    out.signed_number("file_bytes", change(sizes.front().file, sizes.back().file));
    out.signed_number("memory_bytes", change(sizes.front().memory, sizes.back().memory));
  });
}

void write_change_rows(Json &out, const ChangeRow &parent) {
  out.objects("rows", parent.rows, [&](const ChangeRow &row) {
    out.text("name", row.name);
    if (!row.symbol.empty()) {
      out.text("symbol", row.symbol);
    }
    out.text("status", status_names[static_cast<std::size_t>(row.status)]);
    write_sides(out, row.sizes);
    if (row.sizes.size() > 2) {
      out.objects("builds", row.sizes, [&](Sizes sizes) { out.sizes(sizes); });
    }
    if (!row.rows.empty()) {
      write_change_rows(out, row);
    }
  });
}

void write_differences(Json &out, std::string_view key, const Comparison &comparison,
                       std::vector<Mismatch> Fairness::*list) {
  out.array(key, [&] {
    for (std::size_t pair = 0; pair < comparison.fairness.size(); ++pair) {
      for (const Mismatch &mismatch : comparison.fairness[pair].*list) {
        out.element([&] {
          out.text("what", info_of(mismatch.setting).what);
          out.text("setting", info_of(mismatch.setting).name);
          out.text("old", mismatch.old_value);
          out.text("new", mismatch.new_value);
          out.text("evidence", mismatch.evidence);
          out.signed_number("explains_bytes", mismatch.explains);
          out.text("explanation", explain_mismatch(mismatch, comparison.builds.front(),
                                                   comparison.builds[pair + 1]));
          out.text("build", comparison.names[pair + 1]);
        });
      }
    }
  });
}

void write_json(Json &out, const DiffResult &result) {
  const Comparison &comparison = result.comparison;
  comparison.options.sizes_only ? out.null("comparable")
                                : out.flag("comparable", comparison.comparable());
  write_differences(out, "mismatches", comparison, &Fairness::mismatches);
  write_differences(out, "varied", comparison, &Fairness::varied);
  out.texts("unknown", unknown_names(comparison));
  write_sides(out, comparison.changes.root.sizes);
  out.array("builds", [&] {
    for (std::size_t build = 0; build < comparison.names.size(); ++build) {
      out.element([&] {
        out.text("name", comparison.names[build]);
        out.sizes(comparison.changes.root.sizes[build]);
      });
    }
  });
  if (const auto &odd = comparison.odd_one_out) {
    out.object("odd_one_out", [&] {
      out.text("name", comparison.names[odd->build]);
      out.text("reason", odd->reason);
    });
  } else {
    out.null("odd_one_out");
  }
  write_change_rows(out, comparison.changes.root);
  Demangler demangler;
  out.objects("side_effects", comparison.side_effects, [&](const SideEffect &effect) {
    out.text("kind", effect.kind);
    out.text("summary", effect.summary);
    out.texts("names",
              demangler.demangle_all(first_of(effect.names, comparison.options.rows.limit)));
  });
  write_usage(out, result.usage);
  out.texts("failures", result.failures);
}

void write_csv(Csv &out, const Comparison &comparison) {
  const std::size_t builds = comparison.names.size();
  for (const View view : comparison.options.views) {
    out.text(view_names[static_cast<std::size_t>(view)]);
  }
  out.text("status");
  for (std::size_t build = 0; build < builds; ++build) {
    const std::string side = builds > 2   ? fmt::format("build{}", build + 1)
                             : build == 0 ? "old"
                                          : "new";
    out.text(side + "_file_bytes").text(side + "_memory_bytes");
  }
  out.text("delta_file_bytes").text("delta_memory_bytes").end_row();
  write_innermost_rows(
      out, comparison.changes.root, comparison.options.views.size(), [&](const ChangeRow &row) {
        out.text(status_names[static_cast<std::size_t>(row.status)]);
        std::ranges::for_each(row.sizes, [&](Sizes sizes) { out.sizes(sizes); });
        out.signed_number(change(row.sizes.front().file, row.sizes.back().file));
        out.signed_number(change(row.sizes.front().memory, row.sizes.back().memory));
      });
}

} // namespace

std::string explain_mismatch(const Mismatch &mismatch, const Snapshot &before,
                             const Snapshot &after) {
  const std::int64_t total = change(before.totals.sizes.file, after.totals.sizes.file);
  return fmt::format("Of {} in the file, about {} is {}.",
                     total == 0 ? "no change" : format_change(total),
                     format_change(mismatch.explains), mismatch.explanation);
}

std::vector<std::string_view> unknown_names(const Comparison &comparison) {
  std::vector<std::string_view> names;
  for (const std::string_view what : what_names()) {
    const auto any = [&](auto test) { return std::ranges::any_of(comparison.fairness, test); };
    const auto is_it = [&](Setting setting) { return info_of(setting).what == what; };
    const bool differs = any([&](const Fairness &pair) {
      return std::ranges::any_of(pair.mismatches, is_it, &Mismatch::setting);
    });
    if (comparison.options.sizes_only || (!differs && any([&](const Fairness &pair) {
          return std::ranges::any_of(pair.unknown, is_it);
        }))) {
      names.push_back(what);
    }
  }
  return names;
}

Report diff_report(const DiffResult &result) {
  return {[&result] { return diff_document(result); },
          [&result](Json &out) { write_json(out, result); },
          [&result](Csv &out) { write_csv(out, result.comparison); }};
}

} // namespace tare
