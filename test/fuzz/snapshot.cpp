// Snapshots, and their comparison. An input is the inflated contents of two, after two bytes that
// give the size of the first, since a checksum would turn away every change to a stored one.
#include "fuzzing.h"

#include "compare/snapshot_file.h"
#include "report/flags_report.h"
#include "report/html/diff_page.h"

#include <zstd.h>

namespace tare::fuzz {
namespace {

Snapshot snapshot_with(Bytes contents) {
  std::string frame(ZSTD_compressBound(contents.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), contents.data(), contents.size(), -5));
  return decode_snapshot("input", as_bytes(fmt::format("tare snapshot 1\n{}{}", '\0', frame)));
}

} // namespace

void try_input(Bytes bytes) {
  if (is_snapshot(bytes)) {
    decode_snapshot("input", bytes);
  }
  const std::size_t first = bytes.size() < 2 ? 0 : Reader(bytes, false).u16();
  if (2 + first > bytes.size()) {
    return;
  }
  std::vector<Snapshot> builds;
  builds.push_back(snapshot_with(bytes.subspan(2, first)));
  builds.push_back(snapshot_with(bytes.subspan(2 + first)));
  write_every_format(flags_report(builds.back().setup, 3));
  const std::vector views{View::Unit, View::Symbol};
  const DiffResult result{
      compare_builds({"old", "new"}, std::move(builds), {views, {3}, {}, false}, Workers(1)),
      {},
      {}};
  write_every_format(diff_report(result));
  if (bytes.size() % 8 == 0) {
    diff_page(result, page_views({}), {}, Workers(1)).html(llvm::nulls());
  }
}

} // namespace tare::fuzz
