#include "dwarf/debug_reader.h"

#include "base/phase.h"
#include "base/sorted.h"
#include "base/units.h"
#include "dwarf/gathering.h"
#include "dwarf/split_units.h"
#include "dwarf/unit_names.h"
#include "dwarf/unit_source.h"
#include "elf/debug_file.h"

#include <fmt/core.h>

#include <deque>
#include <map>

namespace tare::dwarf {
namespace {

struct Scratch {
  Abbreviations abbreviations;
  SplitFinder splits;
  std::optional<Claims> claims;
};

class DebugReader {
public:
  DebugReader(const Image &image, const Sections &sections, Packages &packages, DebugNeeds needs,
              Workers workers, DebugRead &read)
      : image_(image), sections_(sections), packages_(packages), needs_(needs), workers_(workers),
        info_(read.info), warnings_(read.warnings), paths_(read.info.files),
        scratch_(workers.count()) {}

  void run() {
    if (needs_.sources) {
      constant_names_ = local_constant_names(image_);
    }
    phase("read units", [&] { attempt([&] { read_units(); }); });
    phase("follow origins", [&] { follow_origins_across_units(); });
    warn_of_missing_files();
    for (const UnitResult &result : results_) {
      damage_ = damage_.empty() ? result.damage : damage_;
    }
    phase("gather units", [&] {
      const std::vector<UnitId> numbers = gather_units(headers_, results_, info_);
      if (needs_.claims) {
        gather_claims(numbers);
      }
    });
    if (!damage_.empty()) {
      warnings_.push_back(fmt::format(
          "the debug info is damaged, so some units and sources are missing: {}", damage_));
    }
  }

private:
  void attempt(auto job) {
    try {
      job();
    } catch (const Malformed &damage) {
      damage_ = damage_.empty() ? damage.what() : damage_;
    }
  }

  void warn_of_missing_files() {
    append(warnings_, packages_.warnings());
    const auto misses = [](const UnitResult &result) { return !result.missing_file.empty(); };
    if (const auto first = std::ranges::find_if(results_, misses); first != results_.end()) {
      warnings_.push_back(fmt::format(
          "the split debug info of {}, such as {}, is missing or from another build; put the .dwo "
          "files or their .dwp package beside the program",
          count_of(std::ranges::count_if(results_, misses), "unit"), first->missing_file));
    }
  }

  /// Workers take turns to fetch a unit, so that one inflates while the others read.
  void read_units() {
    const bool compressed = sections_.image().sections[sections_.id(Part::Info)].compressed;
    // Its destructor waits for the thread, and with one thread nothing runs.
    [[maybe_unused]] const auto prefetched =
        (compressed ? workers_ : Workers(1)).start([&] { prefetch(); });
    UnitSource source(sections_, !refers_across_units());
    std::mutex turn;
    bool stopped = false;
    workers_.for_each(workers_.count(), [&](std::size_t, std::size_t worker) {
      for (std::vector<std::uint8_t> buffer;;) {
        std::unique_lock lock(turn);
        // If fetching throws, the others must not try again.
        const std::optional<UnitHeader> header =
            std::exchange(stopped, true) ? std::nullopt : source.next(buffer);
        if (!header) {
          return;
        }
        stopped = false;
        const UnitId id(headers_.size());
        headers_.push_back(*header);
        UnitResult &result = results_.emplace_back();
        lock.unlock();
        try {
          read_unit(*header, id, result, scratch_[worker]);
        } catch (const Malformed &damage) {
          result.damage = damage.what();
        }
      }
    });
  }

  /// Inflates what every unit will need, beside the first units. Damage is met again by its user.
  void prefetch() const {
    for (const auto &[part, needed] :
         {std::pair(Part::Str, needs_.producers || constant_names_.size() != 0),
          std::pair(Part::RangeLists, true)}) {
      if (needed) {
        sections_.prefetch(part);
      }
    }
  }

  /// LTO and dwz put their own units first. Those will be read twice, so they are not streamed.
  bool refers_across_units() {
    try {
      std::vector<std::uint8_t> buffer;
      const std::optional<UnitHeader> first = UnitSource(sections_, true).next(buffer);
      if (!first) {
        return false;
      }
      const UnitReader reader(sections_, *first, scratch_.front().abbreviations, false);
      const std::optional<Unit> unit = describe_unit(reader, reader, false);
      return !unit || unit->artificial || sections_.supplementary() != nullptr;
    } catch (const Malformed &) {
      // Damage to this unit must not cost the others.
      return false;
    }
  }

  void read_unit(const UnitHeader &header, UnitId id, UnitResult &result, Scratch &scratch) {
    const UnitReader unit(sections_, header, scratch.abbreviations, needs_.claims);
    const std::optional<UnitReader> split = complete(unit, result, scratch);
    const UnitReader &entries = split ? *split : unit;
    result.unit = describe_unit(unit, entries, needs_.producers);
    for (const auto &[begin, end] : unit.code_ranges(unit.root())) {
      // The linker sets the addresses of dropped code to 0, or to a value outside the image.
      if (const Place start = image_.place_at(begin); start && begin != 0 && end > begin) {
        result.ranges.push_back({start, end - begin, id});
      }
    }
    if (!needs_.units && !needs_.sources && !needs_.claims && !needs_.lines) {
      return;
    }
    result.imports = DefinitionReader(unit, nullptr).imports();
    std::optional<LineTable> lines;
    if (needs_.sources || needs_.lines || needs_.claims) {
      lines.emplace(unit, paths_);
    }
    if (needs_.claims && !scratch.claims) {
      scratch.claims.emplace(sections_);
    }
    Claims *claims = scratch.claims ? &*scratch.claims : nullptr;
    if (claims != nullptr) {
      claims->begin_unit(id);
    }
    if (std::vector<Definition> repeated; split && claims != nullptr) {
      DefinitionReader(unit, nullptr).collect(image_, id, false, claims, repeated);
    }
    DefinitionReader(entries, needs_.sources && lines ? &*lines : nullptr, needs_.producers)
        .collect(image_, id, result.unit && result.unit->artificial, split ? nullptr : claims,
                 result.definitions);
    if (claims != nullptr && lines) {
      for (const std::uint64_t offset : lines->name_offsets()) {
        claims->note(Step::Kind::LineString, offset);
      }
      claims->end_unit(unit);
    }
    // Only Clang leaves its options unrecorded, and it gives no checksums if one file lacks one.
    if (result.unit && lines && result.unit->producer.find("clang") != std::string::npos) {
      result.unit->digest =
          lines->digest() != 0
              ? lines->digest() | 1
              : DefinitionReader(entries, &*lines).digest_declarations(result.unit->path) << 1;
    }
    if (constant_names_.size() != 0 && lines) {
      DefinitionReader(entries, &*lines).collect_constants(constant_names_, id, result.constants);
    }
    if (needs_.lines && lines && result.unit) {
      result.lines = lines->runs(image_);
    }
  }

  /// The split unit of a skeleton. Without it, the skeleton still has the code's ranges and lines.
  std::optional<UnitReader> complete(const UnitReader &unit, UnitResult &result, Scratch &scratch) {
    // Clang refers to a precompiled module in the same way, but with no line table.
    if (!unit.root().split_name || !unit.root().line_table) {
      return std::nullopt;
    }
    try {
      std::optional<UnitReader> split = scratch.splits.complete(unit, image_, packages_);
      result.missing_file = split ? "" : unit.string(unit.root().split_name);
      return split;
    } catch (const Malformed &damage) {
      result.damage = damage.what();
      return std::nullopt;
    }
  }

  /// LTO and dwz put origins in other units. Each round opens a unit once for all that wait on it.
  void follow_origins_across_units() {
    const auto waits = [](const UnitResult &result) {
      return std::ranges::any_of(result.definitions, &Definition::waiting);
    };
    if (std::ranges::none_of(results_, waits)) {
      return;
    }
    std::vector<UnitHeader> own_headers;
    attempt([&] { list_units(sections_, own_headers); });
    own_headers.resize(std::min(own_headers.size(), results_.size()));
    std::vector<UnitHeader> supplementary_headers;
    if (sections_.supplementary() != nullptr && needs_.sources) {
      attempt([&] { list_units(*sections_.supplementary(), supplementary_headers); });
    }
    constexpr int rounds = 4;
    for (int round = 0; round < rounds; ++round) {
      std::map<const UnitHeader *, std::vector<Definition *>> waiting;
      for (UnitResult &result : results_) {
        for (Definition &definition : result.definitions) {
          const auto &headers = definition.in_supplementary ? supplementary_headers : own_headers;
          if (definition.waiting) {
            waiting[last_at_or_before(headers, definition.origin, &UnitHeader::offset)].push_back(
                &definition);
          }
        }
      }
      waiting.erase(nullptr);
      const std::vector<std::pair<const UnitHeader *, std::vector<Definition *>>> tasks(
          waiting.begin(), waiting.end());
      attempt([&] {
        workers_.for_each(tasks.size(), [&](std::size_t task, std::size_t worker) {
          resume(*tasks[task].first, tasks[task].second, scratch_[worker]);
        });
      });
    }
  }

  void resume(const UnitHeader &header, const std::vector<Definition *> &definitions,
              Scratch &scratch) {
    const bool supplementary = definitions.front()->in_supplementary;
    const UnitReader unit(supplementary ? *sections_.supplementary() : sections_, header,
                          scratch.abbreviations, false);
    std::optional<LineTable> lines;
    if (needs_.sources) {
      lines.emplace(unit, paths_);
    }
    const DefinitionReader reader(unit, lines ? &*lines : nullptr);
    const auto index =
        supplementary
            ? 0
            : static_cast<std::size_t>(find_sorted(headers_, header.offset, &UnitHeader::offset) -
                                       headers_.data());
    const std::optional<Unit> &origin = results_[index].unit;
    for (Definition *definition : definitions) {
      if (definition->wants_unit && !supplementary && origin && !origin->artificial) {
        definition->declaration.unit = UnitId(index);
        definition->wants_unit = false;
      }
      reader.resume(*definition);
    }
  }

  void gather_claims(const std::vector<UnitId> &numbers) {
    for (Scratch &scratch : scratch_) {
      append(info_.claims, scratch.claims ? scratch.claims->take() : std::vector<DebugClaim>());
    }
    number_claims(info_.claims, headers_, numbers);
    attempt([&] { append(info_.claims, claim_side_tables(image_, info_, headers_, numbers)); });
    keep_first(info_.claims, &DebugClaim::start);
  }

  const Image &image_;
  const Sections &sections_;
  Packages &packages_;
  DebugNeeds needs_;
  Workers workers_;
  DebugInfo &info_;
  std::vector<std::string> &warnings_;
  SharedFiles paths_;
  ConstantNames constant_names_;
  std::vector<Scratch> scratch_;
  std::vector<UnitHeader> headers_; ///< Their bytes are gone if they were streamed.
  std::deque<UnitResult> results_;  ///< A deque, since it grows while workers fill it in.
  std::string damage_;
};

} // namespace

DebugRead read_debug_info(const Image &image, const Image &holder,
                          std::vector<std::string> packages, DebugNeeds needs, Workers workers) {
  DebugRead read;
  read.info.present = static_cast<bool>(elf::debug_section(holder, "info"));
  read.info.path = holder.path;
  if (!read.info.present || !needs.any()) {
    return read;
  }
  // Only the bytes of the file that is being measured need an owner.
  needs.claims = needs.claims && &holder == &image;
  std::optional<elf::ElfFile> supplementary_file;
  try {
    supplementary_file = elf::find_supplementary_file(holder, read.warnings);
  } catch (const Malformed &damage) {
    read.warnings.push_back(
        fmt::format("the link to more debug info is damaged: {}", damage.what()));
  }
  std::optional<Sections> supplementary;
  if (supplementary_file) {
    supplementary.emplace(supplementary_file->image);
  }
  const Sections sections(holder, supplementary ? &*supplementary : nullptr);
  append(packages, elf::find_packages(image, holder));
  Packages split_packages(std::move(packages));
  DebugReader(image, sections, split_packages, needs, workers, read).run();
  return read;
}

} // namespace tare::dwarf
