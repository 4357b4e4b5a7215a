#include "build/staleness.h"

#include "build/archives.h"
#include "build/step_files.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

namespace tare {
namespace {

std::string describe_file_change(const std::string &path, Digest recorded_digest) {
  const std::string name = short_path(path_from("/", path));
  if (recorded_digest == 0) {
    return fmt::format("{} is new, and the compiler looks for that file", name);
  }
  return fmt::format("{} {}", name, is_file(path) ? "has changed" : "no longer exists");
}

/// Profile data is found by the object's path, which a replay changes.
bool depends_on_output_path(const Step &unit) {
  return std::ranges::any_of(unit.flags, [](const std::string &flag) {
    return starts_with_any(flag,
                           {"-fprofile-", "--coverage", "-coverage", "-fbranch-probabilities"});
  });
}

} // namespace

InputSnapshot::InputSnapshot(const Recording &recording, const std::vector<const Step *> &steps,
                             Workers workers)
    : recording_(recording) {
  const std::vector<const InputFile *> files = list_unique_input_files(steps);
  std::vector<std::optional<Digest>> digests(files.size());
  workers.for_each(files.size(), [&](std::size_t index, std::size_t) {
    if (const std::string &path = files[index]->path; llvm::sys::fs::exists(path)) {
      digests[index] = digest_of_product(path);
    }
  });
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile *file = files[index];
    if (file->digest == 0 ? digests[index].has_value() : digests[index] != file->digest) {
      changed_files_[file] = digests[index].value_or(0);
    }
  }
}

bool InputSnapshot::is_acceptable(const StepInput &recorded, Digest current_digest) const {
  // Meson does not link a program again if a rebuilt shared library keeps its symbols.
  if (is_shared_library(recorded.path)) {
    return recording_.maker_of(StepInput{recorded.path, current_digest}) != nullptr;
  }
  // A replay makes an object again.
  return recording_.maker_of(recorded) != nullptr;
}

std::string InputSnapshot::describe_link_input_change(const StepInput &input) const {
  const Step *maker = recording_.maker_of(input);
  bool is_unchanged = true;
  if (maker != nullptr && maker->kind == StepKind::Archive) {
    const bool has_prebuilt_member =
        std::ranges::any_of(maker->inputs, [&](const StepInput &member) {
          return recording_.maker_of(member) == nullptr;
        });
    is_unchanged = !has_prebuilt_member || archive_step(input.path).digest == input.digest;
  } else if (maker == nullptr || is_shared_library(input.path)) {
    const Digest digest = digest_of_product(input.path);
    is_unchanged = digest == input.digest || is_acceptable(input, digest);
  }
  return is_unchanged ? "" : describe_file_change(input.path, input.digest);
}

std::string InputSnapshot::describe_change(const Step &step) const {
  if (step.kind == StepKind::Compile && !is_file(step.source_path())) {
    return describe_file_change(step.source_path(), step.digest);
  }
  for (const auto &file : step.input_files) {
    const auto changed = changed_files_.find(file.get());
    // A new directory on the include path need not hold a header that the unit includes.
    if (changed != changed_files_.end() && changed->second != file->digest &&
        !is_acceptable({file->path, file->digest}, changed->second)) {
      return describe_file_change(file->path, file->digest);
    }
  }
  if (step.kind == StepKind::Link) {
    for (const StepInput &input : step.inputs) {
      // The input files have the final version of a library that the build edited after this link.
      if (std::string change = describe_link_input_change(input);
          !change.empty() && std::ranges::none_of(step.input_files, [&](const auto &file) {
            return file->path == input.path;
          })) {
        return change;
      }
    }
  }
  return "";
}

bool InputSnapshot::is_verified(const Step &unit) const {
  return unit.kind == StepKind::Compile && !unit.input_files.empty() &&
         !unit.may_differ_on_replay && !depends_on_output_path(unit) &&
         std::ranges::none_of(unit.input_files, [&](const auto &file) {
           return changed_files_.contains(file.get());
         });
}

} // namespace tare
