#include "build/baseline.h"

#include "base/sorted.h"
#include "build/archives.h"
#include "build/arguments.h"
#include "build/session.h"
#include "build/validate/input_index.h"
#include "elf/debug_file.h"

#include <fmt/format.h>

namespace tare {
namespace {

using Members = std::set<std::pair<std::string, std::string>>;

UnitSet joined(UnitSet units, const UnitSet &more) {
  units.insert(more.begin(), more.end());
  return units;
}

/// The archives and members that the linker says it loads. Nothing if it cannot tell.
std::optional<Members> trace_members(const Step &link, Replay &replay, const UnitSet &untouched) {
  Built traced = replay.build(link, {.untouched = untouched, .traces_link = true});
  if (traced && traced.trace.lists_unextracted_members) {
    // Only the map shows which members mold extracted, and only while they keep their sections.
    const bool has_lto =
        std::ranges::any_of(untouched, [](const Step *unit) { return uses_lto(*unit); });
    traced = replay.build(link, {.compile_flags = has_lto ? Words{"-fno-lto"} : Words(),
                                 .link_flags = {"-Wl,--no-gc-sections"},
                                 .untouched = has_lto ? UnitSet() : untouched,
                                 .traces_link = true});
  }
  if (!traced) {
    return std::nullopt;
  }
  Members members;
  for (const LinkerInput &input : get_linked_inputs(traced)) {
    // For a thin archive, GNU ld prints just the member's path.
    const std::string file_name = fs::path(input.path).filename();
    members.emplace(input.member.empty() ? "" : file_name,
                    input.member.empty() ? file_name : input.member);
  }
  return members;
}

/// The first part of the loaded image that differs; empty if none does. The build id is left out,
/// since it covers paths in the debug info.
std::string first_difference(const Image &original, const Image &replayed) {
  for (const Section &section : replayed.sections) {
    if (!section.allocated || section.synthetic || section.role == Role::Note || !section.segment ||
        section.bytes.empty()) {
      continue;
    }
    const auto segment = std::ranges::find_if(original.segments, [&](const Segment &candidate) {
      return section.address >= candidate.address &&
             section.address + section.size <= candidate.address + candidate.sizes.file;
    });
    const SectionId named = original.section_named(section.name);
    if (segment == original.segments.end() ||
        (named && original.sections[named].address == section.address &&
         original.sections[named].size != section.size) ||
        !std::ranges::equal(section.bytes, original.file.bytes.subspan(
                                               segment->offset + section.address - segment->address,
                                               section.size))) {
      return std::string(section.name);
    }
  }
  const auto end = [](const Image &image) {
    return image.segments.empty()
               ? 0
               : image.segments.back().address + image.segments.back().sizes.memory;
  };
  return end(original) == end(replayed) ? "" : "the size in memory";
}

bool needs_no_replay(const RecordedTarget &target, const Baseline &baseline,
                     const UnitSet &current) {
  return target.step->kind == StepKind::Link &&
         digest_of_product(target.path) == target.step->digest &&
         elf::open_elf_at(target.path).image.section_named(".symtab") &&
         std::ranges::all_of(baseline.units,
                             [&](const Step *unit) { return current.contains(unit); }) &&
         std::ranges::all_of(target.step->inputs, [&](const StepInput &input) {
           return target.recording->maker_of(input) != nullptr ||
                  digest_of_product(input.path) == input.digest;
         });
}

Seconds estimate_reused_compile_time(const std::vector<const Step *> &units, const Replay &replay) {
  Seconds total{};
  Seconds longest{};
  for (const Step *unit : units) {
    if (!unit->output.empty() && replay.get_session().get_verified_units().contains(unit)) {
      const Seconds time = std::chrono::milliseconds(unit->cpu_time_ms);
      total += time;
      longest = std::max(longest, time);
    }
  }
  return std::max(longest, total / static_cast<double>(replay.workers().count()));
}

} // namespace

Baseline find_linked_units(const Step &link, Replay &replay, const UnitSet &current) {
  Baseline baseline;
  const Recording &recording = replay.recording();
  UnitSet in_archives;
  UnitSet loose;
  bool archives_remain = link.kind == StepKind::Link;
  std::set<const Step *> checked;
  recording.for_each_object(link, [&](const StepInput &, const Step *unit, const Step *archive) {
    (archive != nullptr ? in_archives : loose).insert(unit);
    if (archive != nullptr && checked.insert(archive).second) {
      archives_remain = archives_remain && archive_step(archive->output).digest == archive->digest;
    }
  });
  std::erase_if(in_archives,
                [&](const Step *unit) { return unit == nullptr || loose.contains(unit); });
  const std::optional<Members> members =
      archives_remain && !in_archives.empty()
          ? trace_members(link, replay, joined(in_archives, current))
          : std::nullopt;
  UnitSet linked;
  recording.for_each_object(link, [&](const StepInput &input, const Step *unit,
                                      const Step *archive) {
    const std::string name = fs::path(input.path).filename();
    if (archive != nullptr && members &&
        !members->contains({fs::path(archive->output).filename(), name}) &&
        !members->contains({"", name})) {
      return;
    }
    if (unit != nullptr && linked.insert(unit).second) {
      baseline.units.push_back(unit);
    } else if (const std::string &path = archive != nullptr ? archive->output : input.path;
               unit == nullptr && !is_shared_library(name) && !has_word(baseline.prebuilt, path)) {
      baseline.prebuilt.push_back(path);
    }
  });
  std::ranges::set_difference(in_archives, linked,
                              std::inserter(baseline.unused, baseline.unused.end()));
  return baseline;
}

Baseline replay_unchanged(const RecordedTarget &target, Replay &replay, const UnitSet &current) {
  const auto refuse = [&](const std::string &cause) {
    return Error(
        fmt::format(
            "the recording of {} is stale or incomplete: {}. Clean, and record the build again",
            short_path(target.path), cause),
        Exit::Refused);
  };
  const Clock::time_point start = Clock::now();
  replay.repeat_times_in(as_text(map_file(target.path).bytes));
  Baseline baseline = find_linked_units(*target.step, replay, current);
  if (!current.empty() && needs_no_replay(target, baseline, current)) {
    baseline.path = target.path;
    return baseline;
  }
  const Built built = replay.build(
      *target.step, {.untouched = joined(baseline.unused, current), .traces_link = true});
  if (!built) {
    throw refuse("replaying it failed: " + built.outcome.cause());
  }
  baseline.path = built.path;
  baseline.time = Clock::now() - start + estimate_reused_compile_time(baseline.units, replay);
  Words changed;
  for (const Step *unit : baseline.units) {
    if (!unit->output.empty() && !current.contains(unit) &&
        digest_of_file(replay.build(*unit, {}).path) != unit->digest) {
      changed.push_back(short_path(unit->source_path()));
    }
  }
  const std::string difference =
      target.step->kind == StepKind::Link ? first_difference(elf::open_elf_at(target.path).image,
                                                             elf::open_elf_at(built.path).image)
      : archive_step(target.path).digest != target.step->digest ? "its members"
                                                                : "";
  if (!difference.empty() && target.step->kind == StepKind::Link &&
      digest_of_product(built.path) == target.step->digest) {
    throw refuse(fmt::format(
        "after the recorded link, it was linked again or a post-link step changed {}", difference));
  }
  if (!difference.empty()) {
    throw refuse(fmt::format("an unchanged replay differs in {}{}{}", difference,
                             changed.empty() ? "" : ", and makes other objects from ",
                             fmt::join(first_of(changed, 3), ", ")));
  }
  return baseline;
}

} // namespace tare
