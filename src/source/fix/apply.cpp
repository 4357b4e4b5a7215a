#include "source/fix/apply.h"

#include "base/file_metadata.h"
#include "build/prerequisites.h"

#include <fmt/core.h>

#include <unistd.h>

namespace tare::fix {

std::string_view find_edit_obstacle(const FileText &file, const Recording &recording) {
  if (digest_of_file(file.path) != digest_of(file.text)) {
    return "has changed since it was read";
  }
  // access() lets root write any file.
  constexpr fs::perms write_bits =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (access(file.path.c_str(), W_OK) != 0 ||
      (fs::status(file.path).permissions() & write_bits) == fs::perms::none) {
    return "is read-only";
  }
  // An edit in place reaches every hard link, such as one in the tree that `cp -al` copied.
  const Words links = find_hard_links(
      file.path, {fs::path(file.path).parent_path(), find_project_directory(recording)});
  return links.size() < fs::hard_link_count(file.path) ? "has a hard link outside the project" : "";
}

void require_editable(const FileText &file, const Recording &recording) {
  if (const std::string_view obstacle = find_edit_obstacle(file, recording); !obstacle.empty()) {
    throw Error(fmt::format("{}: {}, so no file was changed", short_path(file.path), obstacle),
                Exit::Refused);
  }
}

std::vector<FileChange> prepare_edits(const Changes &changes, const Recording &recording) {
  std::vector<FileChange> edits;
  for (const auto &[file, file_changes] : changes) {
    require_editable(*file, recording);
    edits.push_back({.path = file->path,
                     .contents = changed_text(*file, {0, file->size()}, file_changes),
                     .kind = ChangeKind::Edit});
  }
  return edits;
}

} // namespace tare::fix
