#include "waste/layout.h"

#include "base/units.h"
#include "profile/regions.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// A smaller gap aligns a section, not a page.
constexpr std::uint64_t smallest_page_gap = 64;

Finding layout_finding(std::string name, bool exact, std::string remedy) {
  Finding finding;
  finding.name = std::move(name);
  finding.count = 0;
  finding.exact = exact;
  finding.remedy = std::move(remedy);
  return finding;
}

void add_section(Finding &finding, const Image &image, SectionId id) {
  ++finding.count;
  finding.claim({}, Share::Body, image.sections[id].counted);
  finding.sections.emplace_back(&image, id);
}

/// Symbols pay for their entries and relocations, so other findings may claim the same bytes.
void reclaim_from_nodes(Finding &finding, const Program &program, Share share) {
  Sizes rest = std::exchange(finding.saved, {});
  finding.claims.clear();
  for (const NodeId node : program.nodes()) {
    const Sizes cost = program.cost(node)[share];
    const Sizes unloaded{std::min(rest.file, cost.file - std::min(cost.file, cost.memory)), 0};
    finding.claim(node, share, unloaded);
    rest -= unloaded;
  }
  finding.claim({}, Share::Body, rest);
}

std::string explain_small_file(const Image &image, std::uint64_t padding,
                               std::uint64_t strippable) {
  std::uint64_t code = 0;
  std::uint64_t data = 0;
  for (const Section &section : image.sections) {
    code += section.content == Content::Code ? section.counted.file : 0;
    data += section.content == Content::Constants || section.content == Content::Data
                ? section.counted.file
                : 0;
  }
  const std::uint64_t file = image.sizes().file;
  if (2 * (code + data) > file - strippable || 4 * padding < file - strippable) {
    return {};
  }
  return fmt::format(
      "Only {} of this {} file is code, and {} is data. {} is padding that starts each of its {} "
      "on a "
      "new page, and {} is headers and tables{}.",
      format_size(code), format_size(file), format_size(data), format_size(padding),
      count_of(image.segments.size(), "segment"),
      format_size(file - code - data - padding - strippable),
      strippable != 0 ? ", not counting debug info" : "");
}

} // namespace

Findings find_layout_waste(const Program &program) {
  if (!program.linked()) {
    return {};
  }
  const Image &image = program.first_image();
  if (is_firmware(image)) {
    return {{},
            {"The ELF file's headers, padding, symbols and debug info are not flashed, so they do "
             "not count as waste."}};
  }
  Finding padding = layout_finding("[page padding]", false,
                                   "Link with `-fuse-ld=lld`, which does not pad segments in the "
                                   "file and keeps their permissions. With GNU ld, "
                                   "`-Wl,-z,noseparate-code` removes most of it but makes "
                                   "constants executable, and `-Wl,-z,max-page-size=4096` helps "
                                   "where the default is larger.");
  Finding debug =
      layout_finding("[debug info]", true,
                     "Keep it beside the file: `objcopy --only-keep-debug FILE FILE.debug`, then "
                     "`objcopy --strip-debug "
                     "--add-gnu-debuglink=FILE.debug FILE`. tare and debuggers still find it.");
  Finding symbols = layout_finding(
      "[symbol table]", true,
      "Run `strip` on the copy that you ship. Its backtraces then name only exported functions.");
  Finding link_time =
      layout_finding("[link-time relocations]", true,
                     "Link without `--emit-relocs`, or run `strip` on the copy that you ship.");
  Finding headers = layout_finding("[section headers]", true,
                                   "The loader does not read them: `llvm-strip --strip-sections` "
                                   "removes them. Debuggers and linkers then "
                                   "cannot use the file.");
  for (const SectionId id : image.sections.ids()) {
    const Section &section = image.sections[id];
    if (section.content == Content::Padding) {
      if (section.counted.file >= smallest_page_gap) {
        add_section(padding, image, id);
      }
    } else if (section.allocated || section.counted.file == 0 ||
               section.content == Content::Unknown) {
      continue;
    } else if (section.content == Content::Debug && !section.name.ends_with("link")) {
      add_section(debug, image, id);
    } else if (section.content == Content::Symbols) {
      add_section(symbols, image, id);
    } else if (section.content == Content::Relocations) {
      add_section(link_time, image, id);
    } else if (!section.synthetic || section.name == "[section headers]") {
      add_section(headers, image, id);
    }
  }
  reclaim_from_nodes(symbols, program, Share::StaticSymbols);
  reclaim_from_nodes(link_time, program, Share::OtherRelocations);
  padding.detail = fmt::format("{} that align segments to pages", count_of(padding.count, "gap"));
  debug.detail = fmt::format("{} that are never loaded", count_of(debug.count, "section"));
  symbols.detail = "names that the loader does not use";
  link_time.detail = "relocations that the linker has already applied";
  headers.detail = "with section names, comments and other notes for tools";

  Findings result;
  if (std::string note = explain_small_file(image, padding.saved.file, debug.saved.file);
      !note.empty()) {
    result.notes.push_back(std::move(note));
  }
  result.findings = {std::move(padding), std::move(debug), std::move(symbols), std::move(link_time),
                     std::move(headers)};
  return result;
}

} // namespace tare
