// Gives a candidate the archive members, start-up files and shared libraries of the original link.
#pragma once

#include "build/validate/validator.h"

namespace tare {

struct Pins {
  Words undefined_symbols; ///< For --undefined, which extracts a member and is a GC root.
  Words startup_files;     ///< Paths of objects that the compiler driver no longer adds.
  Words libraries;         ///< As DT_NEEDED names them, in that order.
};

/// What would remove the violations that come from a missing input or from section GC.
Pins find_pins(LinkValidator &validator, const Validation &validation);

/// Makes `link` load a library that DT_NEEDED names, whether or not it is used.
Words get_library_pin_flags(const Step &link, const std::string &library);

} // namespace tare
