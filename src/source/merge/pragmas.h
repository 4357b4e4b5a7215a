// The pragmas that set something for the text behind them, such as packing or visibility.
#pragma once

#include "source/merge/facts.h"

namespace tare::merge {

bool sets_state(const Pragma &pragma);

/// Those among some bytes whose setting is still in force behind them.
std::vector<const Pragma *> lasting_pragmas(const UnitFacts &facts, Index inclusion, Span bytes);

/// The lines before and after a unit that keep its settings from reaching the next.
std::pair<Words, Words> pragma_brackets(const UnitFacts &facts);

/// A pragma that is about the file that it stands in, or that would bind later units.
bool is_out_of_place(const FileText &file, const Directive &directive);

} // namespace tare::merge
