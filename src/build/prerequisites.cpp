#include "build/prerequisites.h"

#include "base/file_metadata.h"
#include "build/build_system.h"
#include "build/step_files.h"

#include <map>

namespace tare {
namespace {

bool is_system_file(const std::string &path) {
  return starts_with_any(path, {"/usr/include/", "/usr/lib", "/usr/bin/", "/usr/local/include/"});
}

/// libtool's rules name a script or a .la file, and not the file in .libs/.
Words list_libtool_proxies(const fs::path &target) {
  if (target.parent_path().filename() != ".libs") {
    return {};
  }
  const fs::path directory = target.parent_path().parent_path();
  const std::string name = target.filename();
  Words proxies{directory / name};
  // -release puts a version in the name of libfoo-1.2.so, whose rules name libfoo.la.
  for (std::size_t end = name.find_first_of(".-"); end != std::string::npos;
       end = name.find_first_of(".-", end + 1)) {
    proxies.push_back(directory / (name.substr(0, end) + ".la"));
  }
  std::erase_if(proxies, std::not_fn(is_file));
  return proxies;
}

} // namespace

std::string find_project_directory(const Recording &recording) {
  const fs::path parent = fs::path(recording.root()).parent_path();
  const auto is_beside_root = [&](const Step &step) {
    const std::string source = (fs::path(step.directory) / step.source).lexically_normal();
    return step.kind == StepKind::Compile && is_under(source, parent) &&
           !is_under(source, recording.root());
  };
  return parent.has_relative_path() && std::ranges::any_of(recording.steps(), is_beside_root)
             ? parent.string()
             : recording.root();
}

std::vector<Prerequisite> list_prerequisites(const RecordedTarget &target,
                                             const std::vector<const Step *> &steps) {
  std::map<std::string, Prerequisite::Role> roles;
  for (const Step *step : steps) {
    if (step->kind == StepKind::Compile) {
      roles[step->source_path()] = Prerequisite::Role::Source;
    }
    roles[step->output] = Prerequisite::Role::Intermediate;
    for (const StepInput &input : step->inputs) {
      roles[step->kind == StepKind::Link ? input.path : ""] = Prerequisite::Role::Intermediate;
    }
  }
  for (const InputFile *file : list_unique_input_files(steps)) {
    if (file->digest != 0) {
      roles.try_emplace(path_from("/", file->path), Prerequisite::Role::Source);
    }
  }
  for (const std::string &path : list_libtool_proxies(target.path)) {
    roles[path] = Prerequisite::Role::Proxy;
  }
  std::vector<Prerequisite> prerequisites;
  for (const auto &[path, role] : roles) {
    if (!path.empty() && !is_system_file(path) && !is_same_file(path, target.path)) {
      prerequisites.push_back({path, get_modification_time(path), role});
    }
  }
  // A makefile has no digest, so one that is already newer than the target counts as modified.
  const std::int64_t target_time = get_modification_time(target.path);
  for (const std::string &path :
       list_build_files({target.step}, find_project_directory(*target.recording))) {
    if (is_makefile(path)) {
      prerequisites.push_back({path, std::min(get_modification_time(path), target_time)});
    }
  }
  return prerequisites;
}

} // namespace tare
