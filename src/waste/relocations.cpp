#include "waste/relocations.h"

#include "base/sorted.h"
#include "base/units.h"
#include "waste/copies.h"

#include <fmt/core.h>

namespace tare {
namespace {

constexpr std::uint64_t smallest_table = 16;

/// RELR holds an address, then bitmaps of the words after it, as long as each has a bit set.
std::uint64_t packed_size(const std::vector<std::uint64_t> &addresses, unsigned word) {
  const std::uint64_t reach = std::uint64_t{word} * ((8 * word) - 1);
  std::uint64_t words = 0;
  for (auto next = addresses.begin(); next != addresses.end(); ++words) {
    for (std::uint64_t base = *next++ + word; next != addresses.end() && *next - base < reach;
         base += reach, ++words) {
      next = std::lower_bound(next, addresses.end(), base + reach);
    }
  }
  return words * word;
}

bool is_class_table(std::string_view name) { return name.starts_with("_ZT"); }

} // namespace

Findings find_relocation_waste(const Program &program) {
  if (!program.linked()) {
    return {};
  }
  const Image &image = program.first_image();

  std::vector<std::uint64_t> addresses;
  std::uint64_t unpacked = 0;
  Table<NodeId, std::uint32_t> pointers(program.size());
  for (const RelocationTable &table : image.relocation_tables) {
    for (const Relocation &relocation :
         table.target || table.packed ? std::span<const Relocation>() : table.relocations) {
      const std::uint64_t address = image.address_of(relocation.site);
      const NodeId holder = program.node_at(PartId(0), relocation.site);
      if (relocation.kind == RelocationKind::Base && address % image.word_size == 0 && holder) {
        addresses.push_back(address);
        unpacked += table.entry_size;
        ++pointers[holder];
      }
    }
  }
  sort_unique(addresses);
  std::vector<NodeId> holders =
      program.nodes_where([&](NodeId node) { return pointers[node] != 0; });
  std::ranges::stable_sort(holders, std::greater(), [&](NodeId node) { return pointers[node]; });

  // Packing adds three dynamic tags, and a version that the C library must have.
  const std::uint64_t packed =
      packed_size(addresses, image.word_size) + (6 * std::uint64_t{image.word_size}) + 34;
  Findings result;
  Finding packing;
  packing.kind = WasteKind::Relocations;
  packing.name = "[relative relocations]";
  packing.count = addresses.size();
  std::uint64_t in_class_tables = 0;
  std::uint64_t left = unpacked - std::min(unpacked, packed);
  for (const NodeId holder : holders) {
    const std::uint64_t cost = program.cost(holder)[Share::BaseRelocations].file;
    const std::uint64_t saved = std::min(cost, left);
    left -= saved;
    packing.claim(holder, Share::BaseRelocations, {saved, saved});
    const std::string_view name = program.name(holder);
    in_class_tables += is_class_table(name) ? pointers[holder] : 0;
    if (name.empty()) {
      continue;
    }
    packing.nodes.push_back(holder);
    if (pointers[holder] >= smallest_table && !is_class_table(name)) {
      Finding &table =
          result.findings.emplace_back(finding_about(program, WasteKind::Relocations, {holder}));
      table.count = pointers[holder];
      table.claim(holder, Share::BaseRelocations, {cost, cost});
      table.detail =
          fmt::format("{} that the loader must relocate", count_of(pointers[holder], "pointer"));
      table.remedy = "Store offsets, indexes or character arrays in place of pointers. Packing "
                     "relocations saves "
                     "nearly the same bytes with no change to the source.";
    }
  }
  packing.detail =
      fmt::format("{} take {}, and would take {} packed", count_of(addresses.size(), "relocation"),
                  format_size(unpacked), format_size(packed));
  if (in_class_tables != 0) {
    packing.detail += fmt::format("; {} are in vtables and type info", in_class_tables);
  }
  packing.remedy = "Link with `-Wl,-z,pack-relative-relocs`. The program then needs glibc 2.36 or "
                   "musl 1.2.4 to run, and "
                   "on CPUs other than x86 it may take lld or mold to link.";
  result.findings.push_back(std::move(packing));
  return result;
}

} // namespace tare
