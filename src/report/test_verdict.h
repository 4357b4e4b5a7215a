// The line that says whether a product was tested.
#pragma once

#include "base/words.h"
#include "report/document.h"

#include <fmt/format.h>

namespace tare {

inline Paragraph test_verdict(bool tested, const Words &doubts) {
  return tested ? Paragraph{"Tested: it passes, and a broken target fails.", Tone::Good}
         : doubts.empty()
             ? Paragraph{"Untested: give `--test CMD` to run your tests on it.", Tone::Warning}
             : Paragraph{fmt::format("Untested: {}.", fmt::join(doubts, "; ")), Tone::Bad};
}

} // namespace tare
