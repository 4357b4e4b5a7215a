// The shell command that builds the merged file.
#pragma once

#include "source/merge/flags.h"

namespace tare::merge {

/// `source_path` is the merged file's path from the directory in which the command is to run.
std::string format_build_command(const Job &job, const Flags &flags,
                                 const std::string &source_path);

} // namespace tare::merge
