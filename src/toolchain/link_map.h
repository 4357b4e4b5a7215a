// Parses what GNU ld, gold, lld and mold report about a link: the --trace output and the link map.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

/// A file or an archive member, as a linker prints it.
struct LinkerInput {
  std::string path;
  std::string member; ///< Without its directory. Empty unless `path` is an archive.
  auto operator<=>(const LinkerInput &) const = default;
};

/// Accepts `path`, `archive(member)` and GNU ld's `(archive)member`.
LinkerInput parse_linker_input(std::string_view text);

struct LinkTrace {
  std::vector<LinkerInput> inputs; ///< In load order, with repeats.
  /// mold prints every member of an archive, whether or not it extracts it.
  bool lists_unextracted_members = false;
  std::string diagnostics; ///< The lines that are not part of the trace.
};

/// Separates the lines of `-Wl,--trace,--trace` from the other output of a link. Relative paths
/// start in `directory`. Files under `temporary_directory` may no longer exist.
LinkTrace parse_link_trace(std::string_view output, const std::string &directory,
                           const std::string &temporary_directory);

/// An input section that is present in the output.
struct MappedSection {
  std::string name;
  std::string output_section;
  LinkerInput input;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

/// Returns the input sections that are not empty, in the order of the map.
std::vector<MappedSection> parse_link_map(std::string_view text);

} // namespace tare
