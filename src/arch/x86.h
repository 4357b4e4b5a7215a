// The scanner for x86-64 and i386.
#pragma once

#include "arch/scanner.h"

namespace tare {

std::unique_ptr<Scanner> make_x86_scanner(const Image &image, bool with_calls);
bool is_x86_padding(Bytes bytes);

} // namespace tare
