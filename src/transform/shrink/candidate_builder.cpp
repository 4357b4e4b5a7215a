#include "transform/shrink/candidate_builder.h"

#include "base/sorted.h"
#include "build/measure.h"
#include "elf/debug_file.h"
#include "transform/shrink/build_flags.h"
#include "transform/shrink/inline_sharing.h"
#include "transform/shrink/repairs.h"

namespace tare {

CandidateBuilder::CandidateBuilder(const ShrinkTarget &target, Replay &replay)
    : target_(target), replay_(replay), stripper_(target.get_link(), replay, target.baseline.path),
      baseline_pin_(replay.scratch().pin_existing_entries()) {}

void CandidateBuilder::strip_candidate(Candidate &candidate) const {
  const Built stripped = stripper_.stripped(candidate.unstripped_path);
  if (!stripped) {
    candidate.failure = stripped.outcome.cause();
    return;
  }
  candidate.path = candidate.configuration.has_trade(Trade::SectionHeaders)
                       ? stripper_.without_section_headers(stripped.path)
                       : stripped.path;
  candidate.sizes = elf::open_elf_at(candidate.path).image.sizes();
}

Candidate CandidateBuilder::strip_original() const {
  Candidate candidate{.unstripped_path = target_.recorded.path,
                      .loaded_bytes = loaded_bytes_of(target_.get_image())};
  const Image image = elf::open_elf_at(candidate.unstripped_path).image;
  if (image.has_section_headers) {
    strip_candidate(candidate);
  }
  if (!candidate || candidate.sizes.file > image.sizes().file) {
    candidate.path = replay_.scratch().write(candidate.unstripped_path, as_text(image.file.bytes));
    candidate.sizes = image.sizes();
  }
  candidate.unstripped_path = target_.baseline.path;
  candidate.pin = get_scratch().pin_files({candidate.path});
  return candidate;
}

Attempt CandidateBuilder::build_once(const Configuration &configuration, Purpose purpose,
                                     Deadline deadline) const {
  Attempt attempt{get_build_flags(
      target_, configuration, [&](const GeneratedFileKind &kind, const std::string &text) {
        return replay_.scratch().write(std::string("tare") + kind.suffix, text);
      })};
  Variation &flags = attempt.flags;
  flags.traces_link = true;
  if (purpose == Purpose::Measure || is_slow) {
    flags.untouched = target_.baseline.unused;
  }
  // Debug info never changes the code, and takes time. An unchanged unit keeps its object.
  if (purpose == Purpose::Measure && !is_slow) {
    for (const Step *unit : target_.baseline.units) {
      if (!flags.compile_flags.empty() || flags.unit_flags.contains(unit)) {
        flags.unit_flags[unit].emplace_back("-g0");
      }
    }
    flags.link_flags.emplace_back("-g0");
  }
  attempt.built = replay_.build(target_.get_link(), flags, deadline);
  if (attempt.built) {
    attempt.validation =
        target_.validator->validate_candidate(attempt.built, configuration.get_allowed_changes());
    append(attempt.validation.violations, find_shared_inline_functions(target_, flags, replay_));
  }
  return attempt;
}

Candidate CandidateBuilder::build_and_repair(Configuration configuration, Purpose purpose,
                                             Deadline deadline) const {
  constexpr int max_attempt_count = 40;
  Candidate candidate{.configuration = std::move(configuration)};
  Narrower narrower(target_, replay_, [&](const Configuration &narrowed) {
    Attempt attempt = build_once(narrowed, purpose, deadline);
    candidate.is_unfinished = candidate.is_unfinished || attempt.built.outcome.timed_out;
    return attempt;
  });
  for (int attempt_count = 0; attempt_count < max_attempt_count; ++attempt_count) {
    const Attempt attempt = build_once(candidate.configuration, purpose, deadline);
    candidate.has_build_error = !attempt.built;
    candidate.is_unfinished = attempt.built.outcome.timed_out;
    if (attempt.is_valid()) {
      candidate.failure.clear();
      candidate.unstripped_path = attempt.built.path;
      candidate.loaded_bytes = attempt.validation.loaded_bytes;
      strip_candidate(candidate);
      break;
    }
    candidate.failure = attempt.describe_failure();
    if (candidate.is_unfinished ||
        (!repair_configuration(target_, attempt, candidate.configuration) &&
         !narrower.narrow_configuration(attempt, candidate.configuration)) ||
        candidate.is_unfinished) {
      break;
    }
  }
  candidate.dropped = narrower.get_dropped();
  return candidate;
}

Candidate CandidateBuilder::build_candidate(Configuration configuration, Purpose purpose,
                                            Deadline deadline) const {
  const Scratch &scratch = get_scratch();
  scratch.evict_excess_entries();
  for (bool is_retry = false;; is_retry = true) {
    try {
      const Scratch::Pin work_pin = scratch.pin_future_entries();
      Candidate candidate = build_and_repair(configuration, purpose, deadline);
      candidate.pin = scratch.pin_files({candidate.unstripped_path, candidate.path});
      return candidate;
    } catch (const Error &error) {
      // A tool may truncate its output silently, and then free the space of its temporary files.
      if (dynamic_cast<const DiskFullError *>(&error) == nullptr &&
          !scratch.is_full(fs::file_size(target_.baseline.path) * 4)) {
        throw;
      }
      scratch.evict_unpinned_entries();
      if (is_retry) {
        const std::scoped_lock lock(mutex_);
        disk_full_error_ = error.what();
        return {.configuration = std::move(configuration),
                .failure = error.what(),
                .is_unfinished = true};
      }
    }
  }
}

std::string CandidateBuilder::get_disk_full_error() const {
  const std::scoped_lock lock(mutex_);
  return disk_full_error_;
}

} // namespace tare
