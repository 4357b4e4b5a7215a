#include "build/archives.h"

#include "elf/input.h"

#include <fmt/core.h>

namespace tare {

Step archive_step(const std::string &path) {
  Step archive;
  archive.kind = StepKind::Archive;
  archive.output = path;
  std::string summary = "archive";
  try {
    for (const elf::Member &member : elf::members_of_archive(path)) {
      archive.inputs.push_back({member.name, digest_of(as_text(member.file.bytes))});
      summary += fmt::format(" {} {}", member.name, archive.inputs.back().digest);
    }
  } catch (const Error &) {
    // Judging it is the linker's job, and the build must go on.
    archive.inputs.clear();
  }
  archive.digest = digest_of(summary);
  return archive;
}

namespace {

/// Empty unless `archive` still holds `member` with its recorded contents.
SharedBytes find_member(const Step &archive, const StepInput &member) {
  if (is_file(archive.output)) {
    for (const elf::Member &found : elf::members_of_archive(archive.output)) {
      if (found.name == member.path && digest_of(as_text(found.file.bytes)) == member.digest) {
        return found.file;
      }
    }
  }
  return {};
}

} // namespace

SharedBytes find_recorded_object(const Recording &recording, const Step &unit) {
  if (is_file(unit.output)) {
    if (SharedBytes file = map_file(unit.output); digest_of(as_text(file.bytes)) == unit.digest) {
      return file;
    }
  }
  for (const Step &step : recording.steps()) {
    const auto member = std::ranges::find(step.inputs, unit.digest, &StepInput::digest);
    if (step.kind == StepKind::Archive && member != step.inputs.end()) {
      if (SharedBytes file = find_member(step, *member); !file.bytes.empty()) {
        return file;
      }
    }
  }
  return {};
}

std::string extract_member(const Step &archive, const StepInput &member, const Scratch &scratch) {
  if (const SharedBytes file = find_member(archive, member); file.bytes.data() != nullptr) {
    return scratch.write(member.path, as_text(file.bytes));
  }
  throw Error(
      fmt::format("{} no longer holds the {} that was recorded; clean, and record the build again",
                  short_path(archive.output), member.path),
      Exit::Refused);
}

} // namespace tare
