// Writes the units one after another, with each of the project's headers where it is first
// included.
#pragma once

#include "source/dialect.h"
#include "source/merge/edits.h"

namespace tare::merge {

struct Style {
  std::string file_name;
  std::string root; ///< Banners name files from here.
  bool line_directives = false;
  std::string opening; ///< The first comment.
  Words ignored_warnings;
};

/// Where a chunk, or text of tare's own, stands in the merged file.
struct Placement {
  Span bytes;
  Ref chunk;
};

struct Draft {
  std::string text;
  std::vector<Placement> placements;
  std::size_t headers = 0;
  std::size_t variants = 0; ///< Headers that are written again, whole or in part.
};

/// `dialect` is that of the merged file.
Draft write_draft(const Plan &plan, const std::vector<UnitEdits> &edits, const Style &style,
                  const Dialect &dialect, FileTexts &files);

} // namespace tare::merge
