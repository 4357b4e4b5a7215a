#include "build/outputs.h"

#include "build/step_files.h"
#include "elf/input.h"

#include <fmt/core.h>

#include <unistd.h>

namespace tare {
namespace {

bool names_file(const Step &step, const std::string &path) {
  const std::string name = fs::canonical(path).filename();
  const auto is_input = [&](const StepInput &input) { return is_same_file(path, input.path); };
  // Such as the build's own linker script.
  const auto is_in_flag = [&](const std::string &flag) {
    const std::size_t start = flag.starts_with("-T") ? 2 : flag.find_last_of(",=") + 1;
    return flag.ends_with(name) &&
           is_same_file(path, path_from(step.directory, flag.substr(start)));
  };
  return is_same_file(path, step.output) ||
         (step.kind == StepKind::Link && std::ranges::any_of(step.inputs, is_input)) ||
         (step.kind == StepKind::Compile && is_same_file(path, step.source_path())) ||
         std::ranges::any_of(step.flags, is_in_flag);
}

bool is_input_file(const Recording &recording, const std::string &path) {
  std::vector<const Step *> steps;
  for (const Step &step : recording.steps()) {
    steps.push_back(&step);
  }
  return std::ranges::any_of(list_unique_input_files(steps), [&](const InputFile *file) {
    return file->digest != 0 && is_same_file(file->path, path);
  });
}

} // namespace

bool is_elf_product(std::string_view contents) { return elf::is_elf(as_bytes(contents)); }

void check_product(const std::string &path, const Recording &recording, const std::string &target,
                   Recogniser is_earlier) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (access((folder / "").c_str(), W_OK) != 0) {
    throw Error(fmt::format("{}: cannot be written: {}", path, std::strerror(errno)));
  }
  if (!fs::exists(path) && path != "-" &&
      !is_same_file(folder, fs::path(recording.root()) / ".tare")) {
    return;
  }
  // /dev/stdout may lead to an ordinary file, but the link itself would be replaced.
  if (path == "-" || (fs::exists(path) && !is_file(path)) || (is_earlier && folder == "/dev")) {
    throw Error(fmt::format("{}: the output must be an ordinary file", path));
  }
  const auto in_the_way = [&](std::string_view what) {
    return Error(
        fmt::format("{}: {}, and tare would overwrite it; choose another name", path, what));
  };
  const std::string real = fs::weakly_canonical(fs::absolute(path));
  if (is_same_file(path, target) || is_under(real, fs::path(recording.root()) / ".tare") ||
      std::ranges::any_of(recording.steps(),
                          [&](const Step &step) { return names_file(step, path); }) ||
      is_input_file(recording, path)) {
    throw in_the_way("is a part of the build");
  }
  // An empty file in the project may be a header. Elsewhere it is one that mktemp made.
  if (is_earlier && (fs::is_empty(path) ? is_under(real, recording.root())
                                        : !is_earlier(as_text(map_file(path).bytes)))) {
    throw in_the_way("is not what this command writes");
  }
}

} // namespace tare
