#include "toolchain/link_map.h"

#include "base/files.h"

#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

/// Removes a number and the spaces before it from `text`. Returns false if there is none.
bool consume_number(llvm::StringRef &text, unsigned radix, std::uint64_t &value) {
  text = text.ltrim(' ');
  return !text.consumeInteger(radix, value) && (text.empty() || text.starts_with(" "));
}

/// An output section starts in column 0, and an input section in column 1. After a long name, the
/// address, size and file follow on the next line.
std::vector<MappedSection> parse_gnu_map(llvm::StringRef text) {
  std::vector<MappedSection> sections;
  llvm::StringRef output_section;
  llvm::StringRef name;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    if (!line.starts_with(" ")) {
      output_section = line.split(' ').first;
      name = {};
      continue;
    }
    if (!line.starts_with("  ")) {
      std::tie(name, line) = line.drop_front().split(' ');
      if (line.empty()) {
        continue;
      }
    }
    MappedSection section;
    if (!name.empty() && !name.starts_with("*") && line.ltrim(' ').starts_with("0x") &&
        consume_number(line, 0, section.address) && consume_number(line, 0, section.size) &&
        section.size != 0) {
      section.name = name;
      section.output_section = output_section;
      section.input = parse_linker_input(line.ltrim(' '));
      sections.push_back(std::move(section));
    }
    name = {};
  }
  return sections;
}

/// lld prints VMA, LMA, size and alignment; mold omits the LMA and prints a decimal size. The
/// indentation of the rest tells an output section from an input section and from a symbol.
std::vector<MappedSection> parse_columnar_map(llvm::StringRef text, bool is_lld) {
  constexpr std::size_t input_indentation = 9;
  std::vector<MappedSection> sections;
  llvm::StringRef output_section;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    MappedSection section;
    std::uint64_t ignored = 0;
    if (!consume_number(line, is_lld ? 16 : 0, section.address) ||
        (is_lld && !consume_number(line, 16, ignored)) ||
        !consume_number(line, is_lld ? 16 : 10, section.size) ||
        !consume_number(line, 10, ignored)) {
      continue;
    }
    const llvm::StringRef label = line.ltrim(' ');
    const std::size_t indentation = line.size() - label.size();
    auto [file, name] = label.rsplit(":(");
    if (indentation == 1) {
      output_section = label;
    } else if (indentation == input_indentation && name.consume_back(")") && section.size != 0) {
      section.name = name.split("+0x").first;
      section.output_section = output_section;
      section.input = parse_linker_input(file);
      sections.push_back(std::move(section));
    }
  }
  return sections;
}

} // namespace

LinkerInput parse_linker_input(std::string_view text) {
  const llvm::StringRef name(text);
  if (name.ends_with(")") && name.contains('(')) {
    const auto [archive, member] = name.drop_back().rsplit('(');
    return {archive.str(), fs::path(member.str()).filename()};
  }
  if (name.starts_with("(") && name.contains(')')) {
    const auto [archive, member] = name.drop_front().rsplit(')');
    return {archive.str(), fs::path(member.str()).filename()};
  }
  return {name.str(), ""};
}

LinkTrace parse_link_trace(std::string_view output, const std::string &directory,
                           const std::string &temporary_directory) {
  LinkTrace trace;
  for (llvm::StringRef line : llvm::split(output, '\n')) {
    const bool is_mold_line = line.consume_front("trace: ");
    trace.lists_unextracted_members = trace.lists_unextracted_members || is_mold_line;
    LinkerInput input = parse_linker_input(line);
    if (is_mold_line || is_file(fs::path(directory) / input.path) ||
        (line.starts_with(temporary_directory) && line.ends_with(".o") && !line.contains(": "))) {
      trace.inputs.push_back(std::move(input));
    } else if (!line.empty()) {
      trace.diagnostics.append(line).push_back('\n');
    }
  }
  return trace;
}

std::vector<MappedSection> parse_link_map(std::string_view text) {
  const llvm::StringRef map(text);
  if (const llvm::StringRef header = map.split('\n').first; header.trim().starts_with("VMA")) {
    return parse_columnar_map(map, /*is_lld=*/header.contains("LMA"));
  }
  // The discarded sections come first, in the same format.
  for (const llvm::StringRef heading : {"Linker script and memory map\n", "Memory map\n"}) {
    if (map.contains(heading)) {
      return parse_gnu_map(map.split(heading).second);
    }
  }
  return {};
}

} // namespace tare
