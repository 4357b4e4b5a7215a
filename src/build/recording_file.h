// A recording as it is stored.
#pragma once

#include "build/recording.h"

namespace tare {

std::string encode_recording(const Recording &recording);
/// Reads any version up to the current one. Throws Error, naming `path`, if `text` is damaged or
/// from a later release.
Recording decode_recording(const std::string &path, std::string_view text);

} // namespace tare
