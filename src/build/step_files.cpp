#include "build/step_files.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/FileSystem.h>

namespace tare {

std::vector<const InputFile *> list_unique_input_files(const std::vector<const Step *> &steps) {
  llvm::SetVector<const InputFile *> files;
  for (const Step *step : steps) {
    for (const auto &file : step->input_files) {
      files.insert(file.get());
    }
  }
  return {files.begin(), files.end()};
}

bool has_precompiled_input(const Step &unit) {
  return std::ranges::any_of(unit.input_files, [](const auto &file) {
    return file->digest != 0 && llvm::sys::fs::exists(file->path + ".gch");
  });
}

} // namespace tare
