#include "transform/shrink/search.h"

#include "base/sorted.h"
#include "transform/shrink/build_flags.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// A flag must save enough to be worth having in the user's build, and one for a single unit more.
bool saves_enough(const Transformation &transformation, const Candidate &before,
                  const Candidate &after) {
  const std::uint64_t min_saving =
      transformation.compile_flags.empty() && !transformation.unit_flags.empty()
          ? std::max<std::uint64_t>(128, before.get_cost() / 200)
          : std::max<std::uint64_t>(8, before.get_cost() / 5000);
  return after && after.get_cost() + min_saving <= before.get_cost();
}

/// Why `transformation` cannot be tried at all; empty if it can.
std::string find_unavailability_reason(const ShrinkTarget &target,
                                       const Transformation &transformation) {
  if (const std::string flag = find_overriding_link_flag(target, transformation); !flag.empty()) {
    return fmt::format("{} would override an explicit option of the link", flag);
  }
  if (!transformation.needs_units() || !get_affected_units(target, transformation).empty()) {
    return "";
  }
  const auto unit = std::ranges::find_if(target.baseline.units,
                                         [](const Step *each) { return !is_assembly(*each); });
  return unit == target.baseline.units.end()
             ? "no recorded unit is C or C++"
             : fmt::format("it applies to no unit; for {}, {}", short_path((*unit)->source_path()),
                           find_exclusion_reason(target, transformation, **unit));
}

} // namespace

Search::Search(const CandidateBuilder &builder, Workers workers,
               std::function<void(const Search &)> on_change)
    : builder_(builder), workers_(workers), on_change_(std::move(on_change)),
      steps_{{{.name = "strip"}, builder.strip_original()}} {}

std::optional<Transformation>
Search::remove_unavailable_parts(const Transformation &transformation) {
  std::vector<Transformation> parts = transformation.split_into_parts();
  const auto is_unavailable = [&](const Transformation &part) {
    const std::string reason = find_unavailability_reason(builder_.get_target(), part);
    if (!reason.empty()) {
      add_rejection(part, reason);
    }
    return !reason.empty() || banned_titles_.contains(part.get_title()) ||
           (!transformation.members.empty() && !get_best().configuration.can_apply(part));
  };
  if (std::erase_if(parts, is_unavailable) == 0) {
    return transformation;
  }
  Transformation rest = transformation;
  if (transformation.members.empty()) {
    rest.compile_flags.clear();
    for (const Transformation &part : parts) {
      append(rest.compile_flags, part.compile_flags);
    }
  } else {
    rest.members = parts;
  }
  return parts.empty() ? std::nullopt : std::optional(rest);
}

void Search::accept_candidate(Transformation transformation, Candidate candidate) {
  std::erase_if(rejections_, [&](const Rejection &rejection) {
    return rejection.name == transformation.get_title();
  });
  for (const DroppedTransformation &dropped : candidate.dropped) {
    std::erase_if(transformation.members, [&](const Transformation &member) {
      return member.get_title() == dropped.transformation.get_title();
    });
    add_rejection(dropped.transformation, dropped.reason);
    retry_queue_.emplace_back(dropped.transformation, steps_.size());
  }
  best_objects_pin_ = builder_.get_scratch().pin_with_dependencies(candidate.unstripped_path);
  steps_.push_back({std::move(transformation), std::move(candidate)});
}

bool Search::try_next(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (queue_.empty() || (deadline && from_now(build_time_ * 0.75) > *deadline)) {
    return false;
  }
  const std::optional<Transformation> next = remove_unavailable_parts(queue_.front());
  queue_.pop_front();
  if (!next || !get_best().configuration.can_apply(*next)) {
    return true;
  }
  const Candidate base = get_best();
  const std::size_t step_count = steps_.size();
  on_change_(*this);
  lock.unlock();
  const Clock::time_point start = Clock::now();
  Candidate candidate = builder_.build_candidate(base.configuration.apply_transformation(*next),
                                                 CandidateBuilder::Purpose::Measure, deadline);
  lock.lock();
  if (candidate.is_unfinished) {
    queue_.push_front(*next);
    return false;
  }
  ++tried_count_;
  if (candidate && (!next->compile_flags.empty() || !next->members.empty())) {
    build_time_ = Clock::now() - start;
  }
  const bool is_later_group = !next->members.empty() && step_count > 1;
  if (const std::vector<Transformation> parts = next->split_into_parts();
      is_later_group && !saves_enough(*next, base, candidate)) {
    queue_.insert(queue_.begin(), parts.begin(), parts.end());
  } else if (candidate.has_build_error && parts.size() > 1 && next->members.empty()) {
    // This compiler lacks one of the options.
    queue_.insert(queue_.end(), parts.begin(), parts.end());
  } else if (!candidate) {
    add_rejection(*next, candidate.has_build_error ? "it does not build: " + candidate.failure
                                                   : candidate.failure);
    // It is normal for a toolchain to lack some linker or switch.
    rejections_.back().is_routine =
        candidate.has_build_error && next->name.empty() && next->members.empty();
    retry_queue_.emplace_back(*next, step_count);
  } else if (!saves_enough(*next, base, candidate)) {
    retry_queue_.emplace_back(*next, step_count);
  } else if (step_count != steps_.size()) {
    // Another transformation was accepted meanwhile, and savings do not simply add up.
    queue_.push_front(*next);
  } else {
    accept_candidate(*next, std::move(candidate));
  }
  on_change_(*this);
  return true;
}

void Search::try_in_order(const std::vector<Transformation> &transformations,
                          Clock::time_point deadline) {
  std::deque<Transformation> later =
      std::exchange(queue_, {transformations.begin(), transformations.end()});
  for (Deadline limit; try_next(limit); limit = deadline) {
  }
  queue_.insert(queue_.end(), later.begin(), later.end());
}

void Search::try_in_parallel(const std::vector<Transformation> &transformations,
                             Clock::time_point deadline) {
  // A main transformation that failed may pass once the others are in, so it goes first.
  const auto enqueue_retries = [&] {
    for (const auto &[transformation, step_count] : std::exchange(retry_queue_, {})) {
      if (step_count != steps_.size()) {
        queue_.push_back(transformation);
      } else {
        retry_queue_.emplace_back(transformation, step_count);
      }
    }
  };
  const auto process_queue = [&] {
    const Workers threads = builder_.is_slow ? Workers(1) : workers_;
    threads.for_each(threads.count(), [&](std::size_t, std::size_t) {
      while (try_next(deadline)) {
      }
    });
  };
  enqueue_retries();
  queue_.insert(queue_.end(), transformations.begin(), transformations.end());
  process_queue();
  if (queue_.empty()) {
    enqueue_retries();
    process_queue();
    queue_.clear();
  }
}

std::vector<Transformation> Search::revert_steps(std::size_t first_index) {
  std::vector<Transformation> transformations;
  for (const AcceptedStep &step : std::span(steps_).subspan(first_index)) {
    transformations.push_back(step.transformation);
  }
  steps_.resize(first_index);
  // What was tried on the reverted steps may pay without them.
  for (auto &[transformation, step_count] : retry_queue_) {
    step_count = 0;
  }
  return transformations;
}

void Search::add_rejection(const Transformation &transformation, std::string reason) {
  const std::string title = transformation.get_title();
  std::erase_if(rejections_, [&](const Rejection &rejection) { return rejection.name == title; });
  rejections_.push_back({title, std::move(reason)});
}

void Search::ban_transformation(const Transformation &transformation, std::string reason) {
  add_rejection(transformation, std::move(reason));
  banned_titles_.insert(transformation.get_title());
}

} // namespace tare
