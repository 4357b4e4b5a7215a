// Builds a configuration, validates it, repairs or narrows it until it is valid, and measures it.
#pragma once

#include "build/stripping.h"
#include "transform/shrink/narrowing.h"

namespace tare {

struct Candidate {
  Configuration configuration; ///< With its repairs and exemptions.
  std::vector<DroppedTransformation> dropped;
  std::string unstripped_path;
  std::string path; ///< As it would ship; empty if it failed.
  Sizes sizes;
  std::uint64_t loaded_bytes = 0;
  std::string failure;
  bool has_build_error = false;
  /// It ran out of time or disk space, which says nothing about its configuration.
  bool is_unfinished = false;
  Scratch::Pin pin; ///< Of its two files.

  explicit operator bool() const { return !path.empty(); }
  /// Page padding hides small savings in the file's size, so the bytes in it count as well.
  [[nodiscard]] std::uint64_t get_cost() const { return sizes.file + loaded_bytes; }
};

class CandidateBuilder {
public:
  CandidateBuilder(const ShrinkTarget &target, Replay &replay);

  enum class Purpose : std::uint8_t {
    Measure, ///< Without debug info, and without the archive members that were not linked.
    Ship,
  };
  /// Safe to call from several threads. Evicts the files of earlier candidates that are not pinned.
  Candidate build_candidate(Configuration configuration, Purpose purpose,
                            Deadline deadline = {}) const;
  /// The user's own file, stripped.
  [[nodiscard]] Candidate strip_original() const;

  [[nodiscard]] const ShrinkTarget &get_target() const { return target_; }
  [[nodiscard]] const Stripper &get_stripper() const { return stripper_; }
  [[nodiscard]] const Scratch &get_scratch() const { return replay_.scratch(); }
  /// The error that left a candidate unfinished for lack of disk space; empty if none did.
  [[nodiscard]] std::string get_disk_full_error() const;
  /// Whether a build takes so long that only a few can be tried.
  bool is_slow = false;

private:
  Attempt build_once(const Configuration &configuration, Purpose purpose, Deadline deadline) const;
  Candidate build_and_repair(Configuration configuration, Purpose purpose, Deadline deadline) const;
  void strip_candidate(Candidate &candidate) const;

  const ShrinkTarget &target_;
  Replay &replay_;
  Stripper stripper_;
  Scratch::Pin baseline_pin_;
  mutable std::mutex mutex_;
  mutable std::string disk_full_error_;
};

} // namespace tare
