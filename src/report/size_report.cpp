#include "report/size_report.h"

#include "base/units.h"

#include <fmt/core.h>

namespace tare {
namespace {

void add_grid_rows(Grid &grid, const SizeResult &result, const Row &parent, unsigned depth) {
  const Sizes whole = result.root.sizes;
  const bool by_memory = result.sort == SortKey::Memory;
  for (const Row &row : parent.rows) {
    Cell name = name_cell(row.name, depth);
    name.tone = row.rows.empty() || depth != 0 ? name.tone : Tone::Strong;
    grid.add({size_cell(row.sizes.file), percentage(row.sizes.file, whole.file),
              size_cell(row.sizes.memory), percentage(row.sizes.memory, whole.memory),
              by_memory ? bar(row.sizes.memory, whole.memory) : bar(row.sizes.file, whole.file),
              Cell(std::to_string(row.count), row.count == 1 ? Tone::Faint : Tone::Plain),
              std::move(name)});
    add_grid_rows(grid, result, row, depth + 1);
  }
}

} // namespace

std::vector<std::string_view> names_of(const std::vector<View> &views) {
  std::vector<std::string_view> names;
  names.reserve(views.size());
  for (const View view : views) {
    names.push_back(view_names[static_cast<std::size_t>(view)]);
  }
  return names;
}

Grid size_grid(const SizeResult &result) {
  using enum Column::Kind;
  Grid grid{
      {{"file"}, {""}, {"memory"}, {""}, {"", Bar}, {"count"}, {views_title(result.views), Name}},
      {}};
  add_grid_rows(grid, result, result.root, 0);
  return grid;
}

void add_filtered_out(Document &page, Sizes sizes) {
  if (sizes != Sizes()) {
    page.emplace_back(Paragraph{fmt::format("The filter left out {} of the file and {} of memory.",
                                            format_size(sizes.file), format_size(sizes.memory))});
  }
}

void write_rows(Json &json, std::string_view key, const Row &parent) {
  json.objects(key, parent.rows, [&](const Row &row) {
    json.text("name", row.name);
    if (!row.symbol.empty()) {
      json.text("symbol", row.symbol);
    }
    json.sizes(row.sizes);
    json.number("count", row.count);
    if (!row.rows.empty()) {
      write_rows(json, "rows", row);
    }
  });
}

Report size_report(const SizeResult &result) {
  const auto document = [&result] {
    Grid grid = size_grid(result);
    const Sizes total = result.root.sizes;
    grid.add({{format_size(total.file), Tone::Strong},
              {},
              {format_size(total.memory), Tone::Strong},
              {},
              {},
              {},
              {"total", Tone::Strong}});
    Document page{std::move(grid)};
    add_filtered_out(page, result.filtered_out);
    add_usage(page, result.usage);
    for (const std::string &note : result.notes) {
      page.emplace_back(Paragraph{note, Tone::Warning});
    }
    return page;
  };
  const auto json = [&result](Json &out) {
    out.sizes(result.root.sizes);
    out.texts("views", names_of(result.views));
    out.object("filtered_out", [&] { out.sizes(result.filtered_out); });
    write_usage(out, result.usage);
    write_rows(out, "rows", result.root);
    out.texts("notes", result.notes);
  };
  const auto csv = [&result](Csv &out) {
    std::vector<std::string_view> columns = names_of(result.views);
    columns.insert(columns.end(), {"file_bytes", "memory_bytes", "count"});
    out.header(columns);
    write_innermost_rows(out, result.root, result.views.size(),
                         [&](const Row &row) { out.sizes(row.sizes).number(row.count); });
  };
  return {document, json, csv};
}

} // namespace tare
