#include "build/validate/post_link.h"

#include "base/error.h"
#include "base/files.h"
#include "build/validate/allowed_changes.h"
#include "build/validate/header_fields.h"

#include <fmt/core.h>

namespace tare {
namespace {

LinkManifest extract_header_fields(const std::string &path, const LinkedFile &file) try {
  LinkManifest manifest;
  add_header_fields(file, {}, manifest);
  return manifest;
} catch (const Malformed &error) {
  throw Error(fmt::format("{}: {}", path, error.what()));
}

} // namespace

void refuse_post_link_changes(const std::string &target_path, const std::string &replay_path) {
  const LinkedFile target = read_linked_file(target_path);
  const AllowedChanges stripping{allow_removal_of(ManifestField::Section, {""}),
                                 allow_removal_of(ManifestField::Comment, {""}),
                                 allow_removal_of(ManifestField::GnuProperty, {""}),
                                 allow_removal_of(ManifestField::ProgramHeader, {"PT_NOTE"})};
  const ManifestDifferences differences =
      find_violations(extract_header_fields(replay_path, read_linked_file(replay_path)),
                      extract_header_fields(target_path, target), stripping);
  if (!differences.empty()) {
    throw Error(fmt::format("{} was changed after its link: {}. tare cannot repeat that step; "
                            "record a build without it, and apply it to the result",
                            short_path(target_path), differences.front().describe()),
                Exit::Refused);
  }
}

} // namespace tare
