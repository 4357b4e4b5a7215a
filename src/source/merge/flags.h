// The flags that build the merged file from any folder, with GCC or Clang.
#pragma once

#include "source/dialect.h"
#include "source/merge/job.h"
#include "source/merge/plan.h"

namespace tare::merge {

struct Flags {
  Words compile;
  Words link; ///< They follow the source, and name the inputs that stay outside.
  /// Units that stay outside and need flags of their own, by where their objects are to be written.
  std::map<std::string, const Step *> objects;
};

/// Throws Error, as a refusal, if two units need flags that rule each other out.
Words compile_flags(const Job &job, const Units &units, const std::vector<Dialect> &dialects);
/// Also adds to the compile flags what a source needs that stays outside.
void add_link_flags(const Job &job, const Units &units, const std::string &output, Flags &flags);

} // namespace tare::merge
