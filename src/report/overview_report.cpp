#include "report/overview_report.h"

#include "base/names.h"
#include "base/units.h"
#include "elf/section_content.h"
#include "report/waste_report.h"

#include <fmt/core.h>

namespace tare {
namespace {

using enum Column::Kind;

Grid kinds_grid(const Row &root) {
  Grid grid{{{"file"}, {"memory"}, {"", Bar}, {"", Text}, {"", Text}}, {}};
  for (const Row &row : root.rows) {
    grid.add({size_cell(row.sizes.file),
              size_cell(row.sizes.memory),
              bar(row.sizes.file, root.sizes.file),
              row.name,
              {std::string(meaning_of(row.name)), Tone::Faint}});
  }
  return grid;
}

std::string with_count(const std::string &name, std::uint64_t count) {
  return count > 1 && !name.starts_with('[') ? fmt::format("{} ×{}", name, count) : name;
}

Grid symbols_grid(const Row &root) {
  Grid grid{{{""}, {""}, {"", Name}}, {}};
  for (const Row &row : root.rows) {
    grid.add({size_cell(row.sizes.file), size_cell(row.sizes.memory),
              name_cell(with_count(row.name, row.count))});
  }
  return grid;
}

/// Each kind with its largest finding, so that one kind cannot fill the screen.
Grid waste_grid(const Overview &overview) {
  Grid grid{{{""}, {""}, {"", Text}, {"", Name}}, {}};
  Demangler demangler;
  for (const KindTotal &total : overview.waste.kinds) {
    const Finding &largest =
        *std::ranges::find(overview.waste.findings, total.kind, &Finding::kind);
    const bool exact = std::ranges::none_of(overview.waste.findings, [&](const Finding &finding) {
      return finding.kind == total.kind && !finding.exact;
    });
    std::string what = demangler.demangle(largest.name);
    what = largest.kind == WasteKind::Relocations ? what : with_count(what, largest.count);
    grid.add(
        {saving_cell(total.saved.file, exact),
         saving_cell(total.saved.memory, exact),
         {std::string(name_of(total.kind)), Tone::Accent},
         total.findings == 1 ? what : fmt::format("{} and {} more", what, total.findings - 1)});
  }
  return grid;
}

Grid next_grid(const Overview &overview) {
  std::string files;
  for (const std::string &path : overview.paths) {
    files += " " + shell_word(path);
  }
  // Beyond this count, the file list would scroll the report off the screen, so only the
  // subcommand is named.
  constexpr std::size_t max_listed_files = 32;
  Grid grid{{{"", Text}, {"", Text}}, {}};
  const auto add = [&](std::string purpose, const std::string &subcommand) {
    grid.add({{std::move(purpose), Tone::Faint},
              overview.paths.size() > max_listed_files
                  ? fmt::format("the subcommand {}, with the same arguments", code(subcommand))
                  : code("tare " + subcommand + files + overview.command_options)});
  };
  add("each finding and its remedy", "waste");
  if (std::ranges::find(overview.waste.kinds, WasteKind::DeadVtable, &KindTotal::kind) !=
      overview.waste.kinds.end()) {
    add("what keeps the most", "why --top");
  }
  add(overview.has_units ? "bytes by source file" : "bytes by symbol",
      overview.has_units ? "size --by unit" : "size --by symbol");
  if (overview.can_be_shrunk) {
    grid.add({{"a smaller build", Tone::Faint}, code("tare shrink --help")});
  }
  return grid;
}

Document overview_document(const Overview &overview) {
  const Sizes total = overview.kinds.root.sizes;
  const Waste &waste = overview.waste;
  const std::string subject = overview.paths.size() == 1 ? code(overview.paths.front())
                                                         : count_of(overview.paths.size(), "file");
  Document page{Heading{subject},
                Paragraph{fmt::format("{}: {} on disk, {} in memory", overview.description,
                                      format_size(total.file), format_size(total.memory))}};
  add_usage(page, overview.kinds.usage);
  page.insert(page.end(), {Heading{"Where the bytes are"}, kinds_grid(overview.kinds.root)});
  if (!overview.symbols.root.rows.empty()) {
    page.insert(page.end(), {Heading{"Largest symbols"}, symbols_grid(overview.symbols.root)});
  }
  if (waste.findings.empty()) {
    page.emplace_back(Heading{"No waste was found"});
  } else {
    page.insert(page.end(),
                {Heading{fmt::format("Waste: up to {} of the file could go (~ marks an estimate)",
                                     format_size(waste.saved.file))},
                 waste_grid(overview)});
  }
  for (const std::string &note : waste.notes) {
    page.emplace_back(Paragraph{note, Tone::Faint});
  }
  page.insert(page.end(), {Heading{"Next"}, next_grid(overview)});
  return page;
}

} // namespace

std::string_view meaning_of(std::string_view kind) {
  static constexpr auto meanings = std::to_array<std::pair<Content, std::string_view>>({
      {Content::Code, "machine instructions"},
      {Content::Constants, "strings, tables and vtables"},
      {Content::Data, "variables with a value"},
      {Content::Zeroed, "variables that start as 0"},
      {Content::Relocations, "addresses to fill in"},
      {Content::Unwind, "for exceptions and backtraces"},
      {Content::Symbols, "names of functions and data"},
      {Content::Debug, "for debuggers, never loaded"},
      {Content::Headers, "the file's own structure"},
      {Content::Padding, "alignment"},
  });
  for (const auto &[content, meaning] : meanings) {
    if (content_name(content) == kind) {
      return meaning;
    }
  }
  return "in no section";
}

std::string describe_inputs(const Inputs &inputs, const Programs &programs) {
  std::size_t files = 0;
  for (const elf::Input &input : inputs.files) {
    files += input.members.size();
  }
  if (inputs.files.size() > 1) {
    return count_of(files, "ELF file");
  }
  if (inputs.files.front().archive) {
    return fmt::format("Archive of {}", count_of(files, "object"));
  }
  const Image &image = programs.programs.front().first_image();
  static constexpr std::array kinds{"Executable", "Shared library", "Object"};
  return fmt::format("{} for {}",
                     elf::is_kernel_module(image) ? "Kernel module"
                                                  : kinds[static_cast<std::size_t>(image.kind)],
                     image.cpu_name);
}

Report overview_report(const Overview &overview) {
  const auto json = [&overview](Json &out) {
    out.sizes(overview.kinds.root.sizes);
    out.text("description", overview.description);
    write_usage(out, overview.kinds.usage);
    write_rows(out, "rows", overview.kinds.root);
    write_rows(out, "largest_symbols", overview.symbols.root);
    out.object("waste", [&] { waste_report(overview.waste, overview.rows).json(out); });
  };
  return {[&overview] { return overview_document(overview); }, json,
          size_report(overview.kinds).csv};
}

} // namespace tare
