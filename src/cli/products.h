// What the commands share that build something, where -o names the product and not the report.
#pragma once

#include "build/outputs.h"
#include "build/tester.h"
#include "cli/options.h"

namespace tare {

TestOptions test_options(const BuildOptions &options);

/// Writes the report to standard output.
void emit_beside_product(const Report &report, SharedOptions shared);

} // namespace tare
