#include "source/fix/entries.h"

#include "base/sorted.h"
#include "report/waste_report.h"

#include <fmt/core.h>

namespace tare::fix {

Entry entry_for(const Object &object, Cost cost) {
  const FileText &file = *object.place.file;
  const Index line = object.place.line();
  return {object.name, short_path(file.path),
          line,        object.place.offset - file.line_starts[line - 1] + 1,
          cost,        object.shape == Shape::Constructed};
}

void describe_choice(const Choice &choice, Entry &entry) {
  entry.remedy = keyword_of(choice.remedy);
  entry.detail = fmt::format(
      "{}{}{}{}", choice.is_moved() ? "extern" : entry.remedy,
      choice.remedy == Remedy::View      ? " std::string_view"
      : choice.remedy == Remedy::Pointer ? " const char*"
                                         : "",
      choice.is_hidden && choice.gives_linkage() ? ", hidden" : "",
      choice.home.file != nullptr ? ", defined in " + short_path(choice.home.file->path) : "");
}

void rank(std::vector<Entry> &entries) {
  sort_by(entries, [](const Entry &entry) {
    return std::tuple(~entry.cost.bytes, std::string_view(entry.file), entry.line,
                      std::string_view(entry.name));
  });
}

void write_entries(Json &out, std::string_view key, const std::vector<Entry> &entries) {
  out.objects(key, entries, [&](const Entry &entry) {
    out.text("name", entry.name);
    write_source(out, {entry.file, entry.line});
    out.number("copies", entry.cost.copies);
    out.number("wasted_bytes", entry.cost.bytes);
    out.text("certainty", entry.is_estimate ? "estimate" : "exact");
    if (!entry.remedy.empty()) {
      out.text("remedy", entry.remedy);
    }
    if (!entry.detail.empty()) {
      out.text(entry.remedy.empty() ? "reason" : "detail", entry.detail);
    }
  });
}

void write_entries(Csv &out, std::initializer_list<const std::vector<Entry> *> lists) {
  out.header({"name", "file", "line", "copies", "wasted_bytes", "remedy", "detail"});
  for (const std::vector<Entry> *entries : lists) {
    for (const Entry &entry : *entries) {
      out.text(entry.name)
          .text(entry.file)
          .number(entry.line)
          .number(entry.cost.copies)
          .number(entry.cost.bytes);
      out.text(entry.remedy).text(entry.detail).end_row();
    }
  }
}

} // namespace tare::fix
