// The reports of check mode.
#pragma once

#include "report/report.h"
#include "source/fix/fix.h"

namespace tare::fix {

constexpr std::string_view rule_id = "tare-header-constant";

std::string message_of(const Entry &entry);
/// In text, the findings are lines that editors take for a compiler's. They must outlive it.
Report report_of(const std::vector<Entry> &findings);
/// Defined in sarif.cpp. `findings` must be sorted by descending cost.
void write_sarif(const std::vector<Entry> &findings, llvm::raw_ostream &stream);
std::uint64_t total_bytes(const std::vector<Entry> &entries);

} // namespace tare::fix
