#include "build/claimed_inputs.h"

#include "base/sorted.h"

#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

/// The map starts with a line `archive(member)  referrer (symbol)` for each extracted member.
std::vector<LinkerInput> parse_extracted_members(llvm::StringRef map) {
  std::vector<LinkerInput> members;
  if (!map.consume_front("Archive member included because of file (symbol)\n\n")) {
    return members;
  }
  for (const llvm::StringRef line : llvm::split(map.split("\n\n").first, '\n')) {
    if (!line.starts_with(" ")) {
      const std::size_t end = line.find(") ");
      members.push_back(
          parse_linker_input(end == llvm::StringRef::npos ? line : line.take_front(end + 1)));
    }
  }
  return members;
}

} // namespace

void add_claimed_inputs(const Step &link, const Words &flags, Built &built) {
  const SharedBytes map = map_file(built.map_path);
  if (as_text(map.bytes).find("\nMemory map\n") == std::string_view::npos) {
    return;
  }
  const std::vector<LinkerInput> members = parse_extracted_members(as_text(map.bytes));
  std::vector<LinkerInput> inputs;
  for (const StepInput &input : link.inputs) {
    const std::string &flag = flags[input.position];
    const std::string path = flag.starts_with('-') ? input.path : flag;
    inputs.push_back({path, ""});
    std::ranges::copy_if(members, std::back_inserter(inputs), [&](const LinkerInput &member) {
      return path_from(link.directory, member.path) == path_from(link.directory, path);
    });
  }
  append(inputs, built.trace.inputs);
  built.trace.inputs = std::move(inputs);
}

} // namespace tare
