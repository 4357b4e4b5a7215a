#include "waste/duplicate_code.h"

#include "arch/scanner.h"
#include "base/names.h"
#include "base/units.h"
#include "waste/copies.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// Folding keeps every name, so symbol entries are no part of the saving.
constexpr std::array folded_shares{Share::Body, Share::Unwind};

/// A program can only tell two functions apart by comparing their addresses. It cannot get that of
/// a constructor or destructor, and calls through a vtable or the start-up list compare nothing.
Table<NodeId, bool> find_comparable_addresses(const Program &program) {
  Table<NodeId, bool> comparable(program.size());
  for (const NodeId from : program.nodes()) {
    const std::string_view name = program.name(from);
    if (program.block(from).kind == BlockKind::Slot ||
        program.block(from).kind == BlockKind::Stub || name.starts_with("_ZTV") ||
        name.starts_with("_ZTC")) {
      continue;
    }
    for (const Reference &reference : program.references(from)) {
      const NodeId target = program.principal(program.target(from, reference));
      const bool own_label = target == program.principal(from) &&
                             program.target(from, reference) == target &&
                             reference.target != program.block(target).start;
      if (reference.use != Use::Call && reference.use != Use::Implied && !own_label &&
          program.section(from).role != Role::Initialisers) {
        comparable[target] = true;
      }
    }
  }
  for (const PartId part : program.parts().ids()) {
    const Image &image = program.parts()[part].profile.image;
    for (const SymbolId id : image.symbols.ids()) {
      if (const NodeId node =
              image.symbols[id].exported() ? program.node(SymbolRef{part, id}) : NodeId()) {
        comparable[node] = true;
      }
    }
  }
  return comparable;
}

enum class Origin : std::uint8_t { Clones, HeaderFunction, Template, Unrelated };

Origin origin_of(const Program &program, const std::vector<NodeId> &copies, Demangler &demangler) {
  const std::string_view first = program.name(copies.front());
  const auto all = [&](auto test) {
    return std::ranges::all_of(copies, [&](NodeId copy) { return test(program.name(copy)); });
  };
  if (all(is_clone)) {
    return Origin::Clones;
  }
  if (!first.empty() &&
      all([&](std::string_view name) { return without_suffix(name) == without_suffix(first); })) {
    return Origin::HeaderFunction;
  }
  const std::string pattern = demangler.scoped(first).name;
  return pattern.find("<>") != std::string::npos &&
                 demangler.scoped(program.name(copies.back())).name == pattern
             ? Origin::Template
             : Origin::Unrelated;
}

std::string remedy_for(Origin origin, bool is_cpp, std::size_t foldable, std::size_t surplus) {
  const std::string_view link =
      "compile with `-ffunction-sections`, and link with `-fuse-ld=gold -Wl,--icf=safe` (lld and "
      "mold do this only for code that Clang optimised)";
  std::string folding =
      foldable == surplus ? fmt::format("Safe ICF can fold all the copies: {}.", link)
      : foldable != 0 ? fmt::format("Safe ICF can fold {} of the {} surplus copies, as the rest "
                                    "are exported or have their address taken: {}.",
                                    foldable, surplus, link)
                      : "Safe ICF cannot fold them: they are exported or have their address taken. "
                        "If no code compares those addresses, make the others aliases of one.";
  switch (origin) {
  case Origin::Clones:
    return fmt::format("The compiler cloned it for each unit. Build with `-flto`, or mark it "
                       "`__attribute__((noclone))`. {}",
                       folding);
  case Origin::HeaderFunction:
    return fmt::format("Each unit has its own copy. {} {}",
                       is_cpp
                           ? "Make it `inline` without `static`, or move it to one source file."
                           : "Move it to one source file, and leave a declaration in the header.",
                       folding);
  case Origin::Template:
    return fmt::format("These instances compile to the same code. If the template is yours, move "
                       "that code to a base or helper that "
                       "is no template. {}",
                       folding);
  case Origin::Unrelated:
    break;
  }
  return folding;
}

} // namespace

Findings find_duplicate_code(const Program &program, const Sameness &sameness) {
  Findings result;
  if (!can_decode(program.first_image())) {
    result.notes.push_back(
        fmt::format("Duplicate code was not looked for: tare cannot decode {} instructions.",
                    program.first_image().cpu_name));
    return result;
  }
  const std::vector<NodeId> functions = program.nodes_where([&](NodeId node) {
    return program.block(node).kind == BlockKind::Function && !program.block(node).parent;
  });
  const Table<NodeId, bool> comparable = find_comparable_addresses(program);
  Demangler demangler;
  std::uint64_t total = 0;
  std::uint64_t safe_total = 0;
  std::uint64_t clone_total = 0;
  std::uint64_t clone_code = 0;
  for_each_group(
      functions, [&](NodeId node) { return sameness.class_of(node); },
      [&](const std::vector<NodeId> &copies) {
        if (copies.size() < 2) {
          return;
        }
        Finding finding = finding_about(program, WasteKind::DuplicateCode, copies);
        const std::uint64_t size = program.block(copies.front()).size;
        for (const NodeId copy : std::span(copies).subspan(1)) {
          const std::uint64_t before = finding.saved.file;
          claim_copy(finding, program, copy, folded_shares);
          clone_total += is_clone(program.name(copy)) ? finding.saved.file - before : 0;
          clone_code += is_clone(program.name(copy)) ? size : 0;
        }
        // A linker leaves a function with a significant address out of folding altogether.
        const auto anonymous =
            static_cast<std::size_t>(std::ranges::count_if(copies, [&](NodeId copy) {
              return !comparable[copy] ||
                     demangler.is_constructor_or_destructor(program.name(copy));
            }));
        const std::size_t surplus = copies.size() - 1;
        const std::size_t foldable = std::max<std::size_t>(anonymous, 1) - 1;
        const std::uint64_t safe = finding.saved.file * foldable / surplus;
        const Origin origin = origin_of(program, copies, demangler);
        static constexpr std::array nouns{"clones", "copies", "instances", "functions"};
        finding.exact = true;
        finding.detail =
            fmt::format("{} identical {} of {}", copies.size(),
                        nouns[static_cast<std::size_t>(origin)], count_of(size, "byte"));
        const auto twin = std::ranges::find_if(copies, [&](NodeId copy) {
          return !program.name(copy).empty() &&
                 without_suffix(program.name(copy)) != without_suffix(finding.name);
        });
        if (twin != copies.end()) {
          finding.detail +=
              fmt::format(", one of them `{}`", demangler.concise(program.name(*twin)));
        }
        finding.remedy = remedy_for(origin, finding.name.starts_with("_Z"), foldable, surplus);
        finding.figures = {{"bytes_each", size}, {"safe_icf_bytes", safe}};
        total += finding.saved.file;
        safe_total += safe;
        result.findings.push_back(std::move(finding));
      });
  if (total != 0) {
    result.notes.push_back(fmt::format("Of the duplicate code, safe ICF could fold up to {}; {} is "
                                       "exported or has its address taken.",
                                       format_size(safe_total), format_size(total - safe_total)));
  }
  if (clone_total != 0) {
    result.notes.push_back(fmt::format(
        "Duplicated compiler clones (.isra, .part, .constprop) are {} of code, or {} with their "
        "cold parts, padding and unwind data.",
        format_size(clone_code), format_size(clone_total)));
  }
  return result;
}

} // namespace tare
