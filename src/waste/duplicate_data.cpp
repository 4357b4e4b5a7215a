#include "waste/duplicate_data.h"

#include "base/names.h"
#include "waste/copies.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// Below this size, constants with different names are often equal by chance.
constexpr std::uint64_t smallest_unrelated_table = 64;

bool is_compiler_made(std::string_view name) {
  return name.starts_with("CSWTCH") || name.starts_with("C.") || name.starts_with("._anon") ||
         name.find("__PRETTY_FUNCTION__") != std::string_view::npos ||
         name.find("__func__") != std::string_view::npos ||
         name.find("__FUNCTION__") != std::string_view::npos;
}

std::string remedy_for(const Program &program, const std::vector<NodeId> &copies) {
  const NodeId first = copies.front();
  const std::string_view name = program.name(first);
  const std::string_view once =
      "declare it `extern const` in the header and define it in one source file.";
  if (program.section(first).writable) {
    return fmt::format("Each copy is writable, so sharing one would also share its writes. If "
                       "nothing writes to it, "
                       "make it const (for pointers, `const char *const`), then {}",
                       once);
  }
  if (is_relative_table(name)) {
    return "Keep it `static`, in one source file, and read it through a function. Clang has made "
           "it a table of offsets, which it cannot do for a shared one: with `extern` or `inline` "
           "each entry would need a relocation.";
  }
  if (is_compiler_made(name) || name.starts_with("_ZZ")) {
    return "It belongs to a function that each unit has its own copy of. Move that function to one "
           "source file, or "
           "in C++ make it `inline` without `static`.";
  }
  const SourceLocation source = program.source(first);
  if (!source.file.empty() &&
      std::ranges::none_of(copies, [&](NodeId copy) { return is_from_header(program, copy); })) {
    return "Several source files define it alike. Keep one definition, and declare it `extern "
           "const` in a header.";
  }
  if (!name.starts_with("_Z")) {
    return fmt::format("Drop `static`: {}", once);
  }
  return fmt::format("From C++17, declare it `inline constexpr` or `inline const`, without "
                     "`static` and outside any "
                     "anonymous namespace{}. Before C++17, {}",
                     program.first_image().kind == ImageKind::Executable
                         ? ""
                         : "; in a shared library also give it hidden visibility",
                     once);
}

Finding keep_one(const Program &program, const std::vector<NodeId> &copies) {
  Finding finding = finding_about(program, WasteKind::DuplicateData, copies);
  for (const NodeId copy : std::span(copies).subspan(1)) {
    claim_copy(finding, program, copy);
  }
  const std::uint64_t size = program.block(copies.front()).size;
  finding.figures = {{"bytes_each", size}};
  finding.detail = fmt::format("{} copies of {} bytes", copies.size(), size);
  return finding;
}

/// Equal variables are the same variable only if one declaration made them all.
bool is_one_variable(const Program &program, const std::vector<NodeId> &copies) {
  const NodeId first = copies.front();
  const Block &block = program.block(first);
  const Bytes bytes = program.profile(first).image.bytes_at(block.start, block.size);
  const bool has_contents = !program.references(first).empty() ||
                            as_text(bytes).find_first_not_of('\0') != std::string_view::npos;
  return !program.source(first).file.empty() ||
         (has_contents && block.size >= smallest_unrelated_table);
}

} // namespace

Findings find_duplicate_data(const Program &program, const Sameness &sameness,
                             const std::vector<NodeId> &constructed) {
  std::vector<NodeId> constants;
  std::vector<NodeId> variables;
  for (const NodeId node : program.nodes()) {
    if (has_internal_linkage(program, node) && !std::ranges::binary_search(constructed, node)) {
      (program.section(node).writable ? variables : constants).push_back(node);
    }
  }
  Findings result;
  const auto report_copies = [&](const std::vector<NodeId> &copies) {
    Finding &finding = result.findings.emplace_back(keep_one(program, copies));
    finding.exact = !program.section(copies.front()).writable;
    finding.remedy = remedy_for(program, copies);
  };
  std::vector<NodeId> distinct;
  for_each_group(
      constants, [&](NodeId node) { return sameness.class_of(node); },
      [&](const std::vector<NodeId> &copies) {
        if (copies.size() > 1) {
          report_copies(copies);
        }
        const NodeId first = copies.front();
        const std::string_view name = program.name(first);
        if (program.block(first).size >= smallest_unrelated_table && !name.starts_with("_ZT") &&
            !is_compiler_made(name)) {
          distinct.push_back(first);
        }
      });
  for_each_group(
      variables,
      [&](NodeId node) {
        return std::tuple(sameness.contents_of(node), without_suffix(program.name(node)),
                          program.source(node));
      },
      [&](const std::vector<NodeId> &copies) {
        // One unit may hold several variables of one name and line, made by a macro.
        const bool several_units = program.unit(copies.front()) != program.unit(copies.back()) ||
                                   program.unit(copies.front()) == nullptr;
        if (copies.size() > 1 && several_units && is_one_variable(program, copies)) {
          report_copies(copies);
        }
      });
  for_each_group(
      distinct, [&](NodeId node) { return sameness.contents_of(node); },
      [&](const std::vector<NodeId> &tables) {
        if (tables.size() > 1) {
          Finding &finding = result.findings.emplace_back(keep_one(program, tables));
          finding.detail += ", under different names";
          finding.remedy = "These constants have the same contents. Unless code compares their "
                           "addresses, keep one and "
                           "use it in place of the others.";
        }
      });
  return result;
}

} // namespace tare
