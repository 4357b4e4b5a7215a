// What a user can give up for a smaller file.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

namespace tare {

enum class Trade : std::uint8_t {
  Unwind,
  SectionHeaders,
  SharedSegment,
  NewerLibc,
  Hardening,
  Exports,
  EagerBinding
};
using Trades = std::set<Trade>;

constexpr auto trade_names =
    std::to_array<std::string_view>({"unwind", "section-headers", "shared-segment", "newer-libc",
                                     "hardening", "exports", "eager-binding"});
constexpr auto trade_costs = std::to_array<std::string_view>(
    {"no backtraces in profilers and crash reports", "debuggers and binutils can barely read it",
     "constants become executable", "needs glibc 2.36 or musl 1.2.4 to run",
     "no PIE, RELRO, stack protector, fortify or control-flow protection",
     "plugins cannot call a program; a library hides inline functions and cannot be interposed",
     "does not load if a library lacks an imported function, even one that is never called"});

constexpr std::string_view get_trade_name(Trade trade) {
  return trade_names[static_cast<std::size_t>(trade)];
}

} // namespace tare
