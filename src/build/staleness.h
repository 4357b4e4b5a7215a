// Compares the files that recorded steps read with those on disk.
#pragma once

#include "base/workers.h"
#include "build/recording.h"

namespace tare {

/// The digests that the input files of some steps have at the time of its construction.
class InputSnapshot {
public:
  InputSnapshot(const Recording &recording, const std::vector<const Step *> &steps,
                Workers workers);

  /// Names an input of `step` that differs from the recorded one; empty if none does.
  [[nodiscard]] std::string describe_change(const Step &step) const;
  /// Whether compiling `unit` again is known to give the recorded object.
  [[nodiscard]] bool is_verified(const Step &unit) const;

private:
  [[nodiscard]] bool is_acceptable(const StepInput &recorded, Digest current_digest) const;
  [[nodiscard]] std::string describe_link_input_change(const StepInput &input) const;

  const Recording &recording_;
  /// Only the files that differ from the recording. A directory has the digest 0.
  std::unordered_map<const InputFile *, Digest> changed_files_;
};

} // namespace tare
