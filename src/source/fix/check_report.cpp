#include "source/fix/check_report.h"

#include "source/fix/entries.h"

#include <fmt/core.h>

namespace tare::fix {
std::string message_of(const Entry &entry) {
  return fmt::format("'{}' has {} copies, one in each unit that keeps it, which wastes about {} "
                     "bytes; make it {}{}",
                     entry.name, entry.cost.copies, entry.cost.bytes, entry.remedy,
                     entry.detail.empty() ? ""
                                          : ", though that has no effect while " + entry.detail);
}

std::uint64_t total_bytes(const std::vector<Entry> &entries) {
  std::uint64_t bytes = 0;
  for (const Entry &entry : entries) {
    bytes += entry.cost.bytes;
  }
  return bytes;
}

Report report_of(const std::vector<Entry> &findings) {
  const auto document = [&findings] {
    Listing listing;
    for (const Entry &entry : findings) {
      listing.lines.push_back(fmt::format("{}:{}:{}: warning: {} [{}]", entry.file, entry.line,
                                          entry.column, message_of(entry), rule_id));
    }
    return findings.empty() ? Document{Paragraph{"No header constant is kept by several units."}}
                            : Document{listing};
  };
  const auto json = [&findings](Json &out) {
    out.number("wasted_bytes", total_bytes(findings));
    write_entries(out, "findings", findings);
  };
  return {document, json, [&findings](Csv &out) { write_entries(out, {&findings}); }};
}

} // namespace tare::fix
