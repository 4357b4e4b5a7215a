#include "report/ranges_report.h"

#include <fmt/core.h>

namespace tare {

Report ranges_report(const Ranges &list) {
  const auto document = [&list] {
    using enum Column::Kind;
    Document page;
    const bool several =
        !list.ranges.empty() && list.ranges.front().input != list.ranges.back().input;
    LabelId input;
    for (const Range &range : list.ranges) {
      if (std::exchange(input, range.input) != range.input) {
        if (several) {
          page.emplace_back(Heading{code(list.labels[input])});
        }
        page.emplace_back(
            Grid{{{"address"}, {"offset"}, {"bytes"}, {"evidence", Text}, {"owner", Name}}, {}});
      }
      std::get<Grid>(page.back())
          .add({range.address ? fmt::format("{:#x}", *range.address) : "-",
                range.sizes.file != 0 ? fmt::format("{:#x}", range.offset) : "-",
                std::to_string(range.bytes),
                {std::string(describe(range.evidence)), Tone::Faint},
                name_cell(std::string(list.labels[range.name]))});
    }
    return page;
  };
  const auto json = [&list](Json &out) {
    Sizes total;
    for (const Range &range : list.ranges) {
      total += range.sizes;
    }
    out.sizes(total);
    out.objects("ranges", list.ranges, [&](const Range &range) {
      range.address ? out.number("address", *range.address) : out.null("address");
      range.sizes.file != 0 ? out.number("offset", range.offset) : out.null("offset");
      out.number("bytes", range.bytes);
      out.text("name", list.labels[range.name]);
      out.text("evidence", describe(range.evidence));
      out.text("section", list.labels[range.section]);
      out.text("input", list.labels[range.input]);
      out.sizes(range.sizes);
    });
  };
  const auto csv = [&list](Csv &out) {
    out.header({"address", "offset", "bytes", "name", "evidence", "section", "input", "file_bytes",
                "memory_bytes"});
    for (const Range &range : list.ranges) {
      range.address ? out.number(*range.address) : out.text("");
      range.sizes.file != 0 ? out.number(range.offset) : out.text("");
      out.number(range.bytes).text(list.labels[range.name]).text(describe(range.evidence));
      out.text(list.labels[range.section])
          .text(list.labels[range.input])
          .sizes(range.sizes)
          .end_row();
    }
  };
  return {document, json, csv};
}

} // namespace tare
