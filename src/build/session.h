// One run of a command that replays a build: its supervisor, its scratch directory, and the only
// way in which it changes the user's files.
#pragma once

#include "base/scratch.h"
#include "base/workers.h"
#include "build/target.h"

namespace tare {

class Session {
public:
  /// Forks, and returns only in the supervised worker, so the caller must have no other thread.
  /// `target` is null for sources without a recording. Throws Error, as a refusal, if the recording
  /// of `target` is stale or refers to the project's old location.
  Session(const Recording &recording, const RecordedTarget *target, Workers workers);
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  ~Session();

  [[nodiscard]] const Recording &get_recording() const { return recording_; }
  [[nodiscard]] const RecordedTarget &get_target() const { return *target_; }
  [[nodiscard]] const Scratch &get_scratch() const { return scratch_; }
  /// The units of the target whose inputs are known to be as recorded.
  [[nodiscard]] const UnitSet &get_verified_units() const { return verified_units_; }

  /// Throws Error, as a refusal, if the target or one of its recorded inputs has changed.
  void require_unchanged_inputs() const;
  /// Calls `job` while `contents` is at the target's path.
  void run_with_substitute(std::string_view contents, llvm::function_ref<void()> job) const;
  /// For tools that compare modification times in whole seconds; see Journal.
  void wait_for_next_second() const { journal_.wait_for_next_second(); }
  /// The supervisor keeps it open, so that a test can still print while it cleans up after a kill.
  [[nodiscard]] std::array<int, 2> get_test_output_pipe() const { return test_output_pipe_; }
  /// Checks the inputs once more, and then makes all the changes or none.
  void write_files(const std::vector<FileChange> &changes) const;

private:
  void check_recording();
  /// Calls `change`, which gives the target a new modification time that Ninja must accept.
  void retime_target(llvm::function_ref<void()> change) const;
  void finish_substitutions() const;
  [[noreturn]] void refuse_concurrent_change(const std::string &change) const;
  /// For each of `unverified_units_`.
  [[nodiscard]] std::vector<Digest> digest_preprocessed_units() const;

  const Recording &recording_;
  const RecordedTarget *target_;
  Workers workers_;
  Scratch scratch_;
  Journal journal_;
  int original_descriptor_ = -1;
  std::array<int, 2> test_output_pipe_{-1, -1};
  Digest original_digest_ = 0;
  std::vector<const Step *> steps_;
  std::vector<Prerequisite> prerequisites_;
  UnitSet verified_units_;
  /// Their input files are unknown, so an edit shows only in their preprocessed text.
  std::vector<const Step *> unverified_units_;
  std::vector<Digest> preprocessed_digests_;
};

} // namespace tare
