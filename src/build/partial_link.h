// Gives what is not linked yet a form that can be measured.
#pragma once

#include "build/recording.h"

namespace tare {

/// A link of all the objects of an archive, or of a link that lacks a `main`, into one object. It
/// uses the toolchain of `unit`.
Step partial_link_of(const Step &step, const Step &unit);

} // namespace tare
