// Splits a POSIX shell command line into its simple commands.
#pragma once

#include "base/words.h"

namespace tare {

/// The words of each simple command, without quotes and redirections. The start and the end of a
/// subshell are the commands `(` and `)`. Nothing is expanded.
std::vector<Words> split_shell_script(std::string_view script);

} // namespace tare
