// Builds the merged file with the very command that users get, in a folder that holds nothing else.
#pragma once

#include "source/merge/merge.h"

namespace tare::merge {

class Trial {
public:
  Trial(const Job &job, Replay &replay, std::string file_name);

  /// The merged file as a unit of a build.
  [[nodiscard]] Step unit(const Flags &flags) const;
  /// Throws Error, as a refusal, if it does not build.
  Built build(const std::string &text, const Flags &flags);
  /// The kinds of -Wall warning that it has more of than the separate units.
  Words new_warnings(const Built &built);
  BuiltSize measure(const std::string &path);
  /// Nothing if the toolchain cannot do it.
  std::optional<BuiltSize> measure_lto();
  /// Returns why passing proves nothing, if so. Throws Error, as a failed gate, if it fails.
  std::string test(const Built &built, Tester &tester);

private:
  const Job &job_;
  Replay &replay_;
  std::string file_name_;
  std::string folder_;
};

} // namespace tare::merge
