#include "build/build_system.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <re2/re2.h>

namespace tare {
namespace {

/// Empty if `path` does not exist.
std::string read_optional_file(const fs::path &path) {
  return is_file(path) ? std::string(as_text(map_file(path).bytes)) : std::string();
}

/// Sorted; empty if `directory` cannot be read.
std::set<fs::path> list_directory(const fs::path &directory) {
  std::error_code error;
  return {fs::directory_iterator(directory, error), fs::directory_iterator()};
}

/// Empty if `directory` is no build directory.
BuildDirectory read_build_directory(const fs::path &directory) {
  BuildDirectory build{directory, directory / "CMakeCache.txt"};
  const std::string cache = read_optional_file(build.configuration_file);
  if (RE2::PartialMatch(cache, "(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.+)$",
                        &build.configured.source_directory) &&
      RE2::PartialMatch(cache, "(?m)^CMAKE_CACHEFILE_DIR:INTERNAL=(.+)$",
                        &build.configured.build_directory)) {
    return build;
  }
  build.configuration_file = directory / "meson-info/meson-info.json";
  const std::optional<llvm::json::Value> info =
      llvm::expectedToOptional(llvm::json::parse(read_optional_file(build.configuration_file)));
  const llvm::json::Object *root = info ? info->getAsObject() : nullptr;
  const llvm::json::Object *paths = root != nullptr ? root->getObject("directories") : nullptr;
  if (paths == nullptr) {
    return {};
  }
  build.configured = {paths->getString("source").value_or("").str(),
                      paths->getString("build").value_or("").str()};
  return build;
}

bool is_build_file(const fs::path &path) {
  return (is_makefile(path) || path.extension() == ".ninja" ||
          is_any(path.filename().string(),
                 {"config.status", "CMakeCache.txt", "CTestTestfile.cmake"})) &&
         is_file(path);
}

std::string get_cmake_target_name(const std::string &object_path) {
  std::string name;
  RE2::PartialMatch(object_path, R"(.*CMakeFiles/([^/]+)\.dir(?:/|$))", &name);
  return name;
}

std::string get_file_target_name(const std::string &file_name) {
  std::string name;
  return RE2::FullMatch(file_name, R"(lib(.+?)\.(?:so.*|a))", &name) ? name : file_name;
}

/// CMake's Makefile generator writes each target's link command to CMakeFiles/NAME.dir/link.txt.
std::string find_makefile_target_name(const Step &link) {
  for (const fs::path &directory : list_directory(fs::path(link.directory) / "CMakeFiles")) {
    const Words command = split_words(read_optional_file(directory / "link.txt"));
    const auto option = std::ranges::find(command, "-o");
    if (command.end() - option > 1 && path_from(link.directory, option[1]) == link.output) {
      return get_cmake_target_name(directory);
    }
  }
  return "";
}

/// CMake's Ninja generators set OBJECT_DIR and then TARGET_FILE in each link statement.
std::string find_ninja_target_name(const Step &link, const fs::path &build_directory) {
  std::set<fs::path> manifests = list_directory(build_directory / "CMakeFiles");
  std::erase_if(manifests, [](const fs::path &path) { return path.extension() != ".ninja"; });
  manifests.insert(build_directory / "build.ninja");
  const auto parse_path = [](llvm::StringRef value) {
    std::string unescaped = value.str();
    RE2::GlobalReplace(&unescaped, R"(\$([$ :]))", R"(\1)");
    return llvm::join(split_words(unescaped), " ");
  };
  for (const fs::path &manifest : manifests) {
    const std::string text = read_optional_file(manifest);
    llvm::StringRef object_directory;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      if (line.consume_front("  OBJECT_DIR = ")) {
        object_directory = line;
      } else if (line.consume_front("  TARGET_FILE = ") &&
                 path_from(build_directory, parse_path(line)) == link.output) {
        return get_cmake_target_name(parse_path(object_directory));
      }
    }
  }
  return "";
}

} // namespace

bool is_makefile(const fs::path &path) {
  static const RE2 name(R"((GNU)?[Mm]akefile([._-].*)?|.*\.(mk|mak|make))");
  return RE2::FullMatch(path.filename().string(), name) &&
         !is_any(path.extension().string(), {".am", ".in", ".orig", ".bak", ".old"});
}

BuildDirectory find_build_directory(const std::string &directory) {
  for (fs::path ancestor = directory; ancestor.has_relative_path();
       ancestor = ancestor.parent_path()) {
    if (BuildDirectory build = read_build_directory(ancestor);
        !build.configured.source_directory.empty()) {
      return build;
    }
  }
  return {};
}

Words list_build_files(const std::vector<const Step *> &steps, const std::string &root) {
  std::set<fs::path> directories{root};
  for (const Step *step : steps) {
    fs::path directory = step->directory;
    while (!directory.empty() && directories.insert(directory).second &&
           is_under(directory, root)) {
      directory = directory.parent_path();
    }
  }
  Words files;
  for (const fs::path &directory : directories) {
    std::ranges::copy_if(list_directory(directory), std::back_inserter(files), is_build_file);
  }
  return files;
}

ProjectDirectories find_project_directories(const Step &link) {
  const BuildDirectory build = find_build_directory(link.directory);
  if (build.path.empty()) {
    return {link.directory, ""};
  }
  return {fs::path(path_from(build.configured.source_directory, "CMakeLists.txt")).parent_path(),
          build.path};
}

std::string find_link_target_name(const Step &link, const ProjectDirectories &directories) {
  std::string name = find_makefile_target_name(link);
  if (name.empty() && !directories.build_directory.empty()) {
    name = find_ninja_target_name(link, directories.build_directory);
  }
  return name.empty() ? get_file_target_name(fs::path(link.output).filename()) : name;
}

std::string get_unit_target_name(const Step &unit) {
  // Meson puts a target's objects in a directory that is named after its file.
  const fs::path object_directory = fs::path(unit.output).parent_path();
  if (object_directory.extension() == ".p") {
    return get_file_target_name(object_directory.stem());
  }
  return get_cmake_target_name(unit.output);
}

} // namespace tare
