// A greedy search: each transformation is tried on the best configuration so far, and stays if it
// saves.
#pragma once

#include "transform/shrink/candidate_builder.h"

#include <deque>

namespace tare {

struct AcceptedStep {
  Transformation transformation;
  Candidate candidate;
};

struct Rejection {
  std::string name;
  std::string reason;
  bool is_routine = false; ///< The text report leaves it out.
};

class Search {
public:
  /// `on_change` is called, from any thread, whenever the progress line is out of date.
  Search(const CandidateBuilder &builder, Workers workers,
         std::function<void(const Search &)> on_change);

  /// Tries them one after another. The first is tried whatever the time.
  void try_in_order(const std::vector<Transformation> &transformations, Clock::time_point deadline);
  /// Tries several at once, and then once more those that failed before the configuration changed.
  void try_in_parallel(const std::vector<Transformation> &transformations,
                       Clock::time_point deadline);
  /// Removes the accepted steps from `first_index` on, and returns their transformations.
  std::vector<Transformation> revert_steps(std::size_t first_index);
  /// Records why a transformation is out, and leaves its flags out of every later one.
  void ban_transformation(const Transformation &transformation, std::string reason);

  /// Lets the objects of the best candidate be evicted, once no more is built on it.
  void release_objects() { best_objects_pin_.reset(); }

  /// The first step is the original, stripped.
  [[nodiscard]] const std::vector<AcceptedStep> &get_steps() const { return steps_; }
  [[nodiscard]] const Candidate &get_best() const { return steps_.back().candidate; }
  [[nodiscard]] const std::vector<Rejection> &get_rejections() const { return rejections_; }
  [[nodiscard]] std::size_t get_tried_count() const { return tried_count_; }
  [[nodiscard]] std::size_t get_untried_count() const { return queue_.size(); }
  /// How long the last candidate that compiled took.
  [[nodiscard]] Seconds get_build_time() const { return build_time_; }

private:
  /// Returns false if there is nothing left to do, or no time to do it.
  bool try_next(Deadline deadline);
  /// Without its banned parts, and those that the recorded build rules out.
  std::optional<Transformation> remove_unavailable_parts(const Transformation &transformation);
  void accept_candidate(Transformation transformation, Candidate candidate);
  void add_rejection(const Transformation &transformation, std::string reason);

  const CandidateBuilder &builder_;
  Workers workers_;
  std::function<void(const Search &)> on_change_;
  std::mutex mutex_;
  std::vector<AcceptedStep> steps_;
  Scratch::Pin best_objects_pin_; ///< The next link-only candidates use them.
  std::deque<Transformation> queue_;
  /// Each with the number of accepted steps when it was tried.
  std::vector<std::pair<Transformation, std::size_t>> retry_queue_;
  std::vector<Rejection> rejections_;
  NameSet banned_titles_;
  std::size_t tried_count_ = 0;
  Seconds build_time_{};
};

} // namespace tare
