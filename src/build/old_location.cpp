#include "build/old_location.h"

#include "build/build_system.h"
#include "build/relocation.h"
#include "build/step_files.h"
#include "elf/debug_file.h"
#include "elf/input.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace tare {
namespace {

[[noreturn]] void refuse_reference(const std::string &file, std::string_view old_directory) {
  throw Error(fmt::format("the project was moved or copied, and {} still points to {}. Configure "
                          "and record a clean build at the new location, after deleting .tare if "
                          "that reference is intended",
                          short_path(file), old_directory),
              Exit::Refused);
}

/// For a directory in a CMake or Meson build directory that was configured at another path.
void refuse_moved_build_directory(const std::string &directory) {
  if (const BuildDirectory build = find_build_directory(directory);
      !build.path.empty() && !is_same_file(build.path, build.configured.build_directory)) {
    refuse_reference(build.configuration_file, build.configured.build_directory);
  }
}

NameSet list_accessed_paths(const RecordedTarget &target, const std::vector<const Step *> &steps) {
  NameSet paths{target.path};
  for (const Step *step : steps) {
    paths.insert(step->directory);
    if (step->kind == StepKind::Compile) {
      paths.insert(fs::path(step->directory) / step->source);
    }
    for (const StepInput &input : step->inputs) {
      paths.insert(step->kind == StepKind::Link ? input.path : "");
    }
  }
  for (const InputFile *file : list_unique_input_files(steps)) {
    if (file->digest != 0) {
      paths.insert(file->path);
    }
  }
  paths.erase("");
  return paths;
}

/// Calls `visit` with each line of `path` that names an old directory, and with that directory.
void for_each_old_reference(const std::string &path, const std::vector<DirectoryMove> &moves,
                            llvm::function_ref<void(llvm::StringRef, const std::string &)> visit) {
  const SharedBytes contents = is_file(path) ? map_file(path) : SharedBytes();
  if (elf::is_binary(contents.bytes)) {
    return;
  }
  for (const llvm::StringRef line : llvm::split(as_text(contents.bytes), '\n')) {
    if (const std::string old_directory = find_old_directory(line, moves); !old_directory.empty()) {
      visit(line.ltrim(), old_directory);
    }
  }
}

/// A generated header or linker script may name another input by its absolute path.
void refuse_absolute_includes(const NameSet &paths, const std::vector<DirectoryMove> &moves) {
  static const RE2 inert_line(R"(^(#\s*(line|\d)|/\*|//|\*))", RE2::Latin1);
  for (const std::string &path : paths) {
    if (std::ranges::none_of(
            moves, [&](const DirectoryMove &move) { return is_under(path, move.new_directory); })) {
      continue;
    }
    for_each_old_reference(path, moves, [&](llvm::StringRef line, const std::string &directory) {
      const std::string relocated = relocate_paths(line, moves);
      if (!RE2::PartialMatch(relocated, inert_line) &&
          (line.starts_with("#include") || line.contains("SEARCH_DIR") ||
           std::ranges::any_of(paths, [&](const std::string &input) {
             return relocated.find(input) != std::string::npos && is_file(input);
           }))) {
        refuse_reference(path, directory);
      }
    });
  }
}

} // namespace

void refuse_old_location_files(const Recording &recording, const NameSet &paths) {
  if (recording.get_moves().empty()) {
    return;
  }
  for (const std::string &path : paths) {
    std::error_code ignored;
    const std::string resolved = fs::weakly_canonical(path, ignored);
    if (find_old_directory(resolved, recording.get_moves()).empty()) {
      continue;
    }
    if (resolved != fs::path(path).lexically_normal()) {
      refuse_reference(path, resolved);
    }
    throw Error(fmt::format("the project was moved or copied, and its build still uses {}. If "
                            "that is intended, delete .tare and record a clean build",
                            resolved),
                Exit::Refused);
  }
}

void refuse_old_location_references(const RecordedTarget &target,
                                    const std::vector<const Step *> &steps) {
  // A stray CMakeCache.txt says nothing about a build that CMake did not drive.
  if (std::ranges::any_of(steps,
                          [](const Step *step) { return !get_unit_target_name(*step).empty(); })) {
    refuse_moved_build_directory(fs::path(target.path).parent_path());
  }
  const std::vector<DirectoryMove> &moves = target.recording->get_moves();
  if (moves.empty()) {
    return;
  }
  const NameSet paths = list_accessed_paths(target, steps);
  refuse_old_location_files(*target.recording, paths);
  refuse_absolute_includes(paths, moves);
  for (const std::string &file : list_build_files(steps, target.recording->root())) {
    for_each_old_reference(file, moves, [&](llvm::StringRef line, const std::string &directory) {
      if (!line.starts_with("#")) {
        refuse_reference(file, directory);
      }
    });
  }
}

void refuse_copied_database(const std::string &path, const std::vector<Step> &units) {
  const fs::path directory = fs::weakly_canonical(fs::absolute(path)).parent_path();
  if (units.empty() || std::ranges::any_of(units, [&](const Step &unit) {
        return is_under(unit.directory, directory) || is_under(unit.source_path(), directory);
      })) {
    return;
  }
  refuse_moved_build_directory(directory);
  for (const fs::path &new_directory : {directory, directory.parent_path()}) {
    for (fs::path old_directory = fs::path(units.front().source_path()).parent_path();
         old_directory.has_relative_path(); old_directory = old_directory.parent_path()) {
      const auto is_copied = [&](const Step &unit) {
        const std::string source = unit.source_path();
        const std::string copy = relocate_paths(source, {{old_directory, new_directory}});
        return is_file(copy) && copy != source && !is_same_file(old_directory, new_directory);
      };
      if (2 * std::ranges::count_if(units, is_copied) > std::ssize(units)) {
        throw Error(fmt::format("the project was moved or copied, and {} still points to {}. "
                                "Generate it again at the new location",
                                path, old_directory.string()),
                    Exit::Refused);
      }
    }
  }
}

bool embeds_old_location(const RecordedTarget &target) {
  const std::vector<DirectoryMove> &moves = target.recording->get_moves();
  if (moves.empty()) {
    return false;
  }
  const auto names_old_directory = [&](Bytes bytes) {
    return std::ranges::any_of(moves, [&](const DirectoryMove &move) {
      return as_text(bytes).find(move.old_directory) != std::string_view::npos;
    });
  };
  const SharedBytes file = map_file(target.path);
  const Image image = elf::is_elf(file.bytes) ? elf::open_elf_at(target.path).image : Image();
  if (!image.has_section_headers) {
    return names_old_directory(file.bytes);
  }
  return std::ranges::any_of(image.sections, [&](const Section &section) {
    return section.allocated && names_old_directory(section.bytes);
  });
}

} // namespace tare
