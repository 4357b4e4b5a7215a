// Compilation databases, as in compile_commands.json.
#pragma once

#include "build/recording.h"

namespace tare {

std::string encode_compile_commands(const Recording &recording);
/// Throws Error.
std::vector<Step> read_compile_commands(const std::string &path);

} // namespace tare
