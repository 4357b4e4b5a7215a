// Lets the commands that read a file use the recording of its build, if there is one.
#pragma once

#include "cli/options.h"
#include "waste/waste.h"

namespace tare {

struct Loaded {
  Inputs inputs;
  Programs files;
  std::optional<Programs> objects; ///< Of the recorded link, if one file was given and they serve.

  [[nodiscard]] Waste waste(const std::vector<WasteKind> &kinds, Workers workers) const {
    return objects ? find_waste(files, *objects, kinds, workers)
                   : find_waste(files, kinds, workers);
  }
};

/// Prints the warnings.
Loaded load_with_objects(const SharedOptions &shared, Inputs inputs, const LinkOptions &options,
                         DebugNeeds more = {});

} // namespace tare
