#include "profile/charges.h"

#include "base/sorted.h"
#include "elf/inflate.h"
#include "elf/relocations.h"

#include <functional>
#include <ranges>

namespace tare {
namespace {

using Claims = std::vector<Atom>;

/// Joins the claim to the one before it where it can, since one owner's entries often stand
/// together.
void claim(Claims &claims, Place start, std::uint64_t size, BlockId block, Evidence evidence) {
  if (!block) {
    return;
  }
  if (!claims.empty()) {
    Atom &last = claims.back();
    if (last.block == block && last.evidence == evidence && last.start + last.size == start) {
      last.size += size;
      return;
    }
  }
  claims.push_back({start, size, block, {}, evidence});
}

Claims claim_blocks(const Blocks &blocks) {
  Claims claims;
  claims.reserve(blocks.size());
  for (const BlockId id : blocks.ids()) {
    if (blocks[id].start) {
      claim(claims, blocks[id].start, blocks[id].size, id, blocks[id].evidence);
    }
  }
  return claims;
}

Claims claim_symbol_entries(const Structure &structure, const SymbolArray &array) {
  Claims claims;
  claims.reserve(array.symbols.size());
  Place entry = array.start;
  for (const SymbolId id : array.symbols) {
    claim(claims, entry, array.entry_size, structure.block_of[id], Evidence::SymbolEntry);
    entry = entry + array.entry_size;
  }
  return claims;
}

Claims claim_symbol_names(const Image &image, const Structure &structure,
                          const SymbolArray &array) {
  Claims claims;
  claims.reserve(array.symbols.size());
  const std::string_view table = as_text(image.sections[array.names].bytes);
  for (const SymbolId id : array.symbols) {
    const Symbol &symbol = image.symbols[id];
    if (!symbol.name.empty() && symbol.type != SymbolType::Section) {
      claim(claims, {array.names, static_cast<std::uint64_t>(symbol.name.data() - table.data())},
            symbol.name.size() + 1, structure.block_of[id], Evidence::SymbolName);
    }
  }
  return claims;
}

/// A relocation is paid for by the bytes that it changes, or by the function that they describe.
Claims claim_relocations(const Image &image, const Structure &structure,
                         const RelocationTable &table, const Claims &unwind) {
  Claims claims;
  for (const Relocation &relocation : table.relocations) {
    BlockId owner = structure.index.at(relocation.site);
    if (const Atom *entry =
            owner ? nullptr : last_at_or_before(unwind, relocation.site, &Atom::start)) {
      owner = relocation.site - entry->start < entry->size ? entry->block : BlockId();
    } else if (!owner && image.section_of(relocation.site).content == Content::Unwind) {
      owner = structure.index.at(image.target_of(relocation).place);
    }
    claim(claims, {table.section, std::uint64_t{relocation.entry} * table.entry_size},
          table.entry_size, owner,
          relocation.kind == RelocationKind::Base ? Evidence::BaseRelocation
                                                  : Evidence::Relocation);
  }
  return claims;
}

Claims claim_unwind_entries(const Image &image, const Structure &structure) {
  Claims entries;
  Claims rows;
  entries.reserve(2 * image.unwind.size());
  for (const UnwindEntry &entry : image.unwind) {
    BlockId function = structure.index.at(entry.function);
    function = function ? function
                        : structure.index.at(entry.function.plus_at_most(entry.function_size / 2));
    claim(entries, entry.entry, entry.entry_size, function, Evidence::UnwindEntry);
    if (entry.index_entry) {
      claim(rows, entry.index_entry, unwind_index_entry_size, function, Evidence::UnwindEntry);
    }
  }
  sort_by(entries, &Atom::start);
  const auto middle = std::ssize(entries);
  append(entries, rows);
  std::ranges::inplace_merge(entries, entries.begin() + middle, {}, &Atom::start);
  return entries;
}

/// Turns the starts of claims into runs. `stored` maps an inflated offset to the one in `section`.
void claim_debug_section(Claims &claims, std::span<const DebugClaim> starts, Place end,
                         Evidence evidence, auto stored) {
  const std::size_t first = claims.size();
  for (const DebugClaim &start : starts) {
    if (claims.size() > first && claims.back().unit == start.unit) {
      continue;
    }
    Place place = std::min(Place(end.section(), stored(start.start.offset())), end);
    if (claims.size() > first) {
      place = std::max(place, claims.back().start);
      claims.back().size = place - claims.back().start;
    }
    claims.push_back(
        {place, end - place, {}, start.unit, start.unit ? evidence : Evidence::Section});
  }
}

std::uint64_t inflated_size_or_zero(const Image &image, SectionId id) {
  try {
    return elf::inflated_size(image, id);
  } catch (const Malformed &) {
    return 0;
  }
}

Claims claim_debug_bytes(const Image &image, const DebugInfo &debug) {
  Claims claims;
  for (auto first = debug.claims.begin(); first != debug.claims.end();) {
    const SectionId id = first->start.section();
    const auto last = std::ranges::upper_bound(
        first, debug.claims.end(), Place(id, Place::max_offset), {}, &DebugClaim::start);
    const Section &section = image.sections[id];
    const double ratio =
        static_cast<double>(section.size) /
        static_cast<double>(std::max<std::uint64_t>(inflated_size_or_zero(image, id), 1));
    claim_debug_section(claims, {first, last}, image.end_of(id),
                        section.compressed ? Evidence::CompressedDebugUnit : Evidence::DebugUnit,
                        [&](std::uint64_t offset) {
                          return section.compressed ? static_cast<std::uint64_t>(
                                                          static_cast<double>(offset) * ratio)
                                                    : offset;
                        });
    // Relocations for debug data follow the same order, so a search finds each unit's share.
    if (const RelocationTable *table = image.table_for(id);
        table != nullptr && table->entry_size != 0) {
      const auto entries = std::views::iota(
          std::uint64_t{0}, image.sections[table->section].bytes.size() / table->entry_size);
      claim_debug_section(
          claims, {first, last}, image.end_of(table->section), Evidence::DebugUnit,
          [&](std::uint64_t offset) {
            const auto found = std::ranges::partition_point(entries, [&](std::uint64_t entry) {
              return elf::site_offset(image, *table, entry) < offset;
            });
            return static_cast<std::uint64_t>(found - entries.begin()) * table->entry_size;
          });
    }
    first = last;
  }
  return claims;
}

} // namespace

Atoms charge_bytes(const Image &image, const Structure &structure, const DebugInfo &debug,
                   Workers workers) {
  Claims unwind = claim_unwind_entries(image, structure);
  std::vector<std::function<Claims()>> jobs;
  for (const RelocationTable &table : image.relocation_tables) {
    if (table.entry_size != 0 && (!table.target || image.sections[table.target].allocated)) {
      jobs.emplace_back([&] { return claim_relocations(image, structure, table, unwind); });
    }
  }
  for (const SymbolArray &array : image.symbol_arrays) {
    jobs.emplace_back([&] { return claim_symbol_entries(structure, array); });
    if (array.names) {
      jobs.emplace_back([&] { return claim_symbol_names(image, structure, array); });
    }
  }
  jobs.emplace_back([&] { return claim_blocks(structure.blocks); });
  jobs.emplace_back([&] { return claim_debug_bytes(image, debug); });
  std::vector<Claims> claims(jobs.size());
  workers.for_each(jobs.size(), [&](std::size_t job, std::size_t) {
    claims[job] = jobs[job]();
    sort_by(claims[job], &Atom::start);
  });
  claims.push_back(std::move(unwind));
  return {image, std::move(claims)};
}

} // namespace tare
