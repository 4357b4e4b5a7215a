#include "build/relocation.h"

#include "base/sorted.h"
#include "build/step_files.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <map>

namespace tare {
namespace {

using DirectoryMoves = std::vector<DirectoryMove>;

/// Whether a path can start after `preceding`: at the start of a word, or after an option like -I.
bool is_path_start(llvm::StringRef preceding) {
  static const RE2 boundary(
      R"((?:^|[\s=:,;(])["'\\]*)"
      R"((?:-(?:[BFILRTo]|i(?:system|quote|dirafter|nclude|macros|sysroot|prefix))|@)?["'\\]*$)",
      RE2::Latin1);
  constexpr std::size_t max_option_length = 32;
  const llvm::StringRef context = preceding.take_back(max_option_length);
  return RE2::PartialMatch(re2::StringPiece(context.data(), context.size()), boundary);
}

bool starts_with_directory(llvm::StringRef text, const std::string &directory) {
  return text.consume_front(directory) &&
         (text.empty() || llvm::StringRef("/:=,;)\"'\\ \t\r\n").contains(text.front()));
}

/// Like `weakly_canonical`, but also follows a symbolic link whose target no longer exists.
std::string resolve_links(const std::string &path) {
  constexpr int max_link_count = 40;
  int link_count = 0;
  const auto resolve = [&](const auto &self, const fs::path &unresolved) -> fs::path {
    fs::path resolved;
    for (const fs::path &component : unresolved) {
      std::error_code failure;
      const fs::path link = fs::read_symlink(resolved / component, failure);
      if (component == "..") {
        resolved = resolved.parent_path();
      } else if (!failure && ++link_count < max_link_count) {
        resolved = self(self, resolved / link);
      } else if (component != "." && !component.empty()) {
        resolved /= component;
      }
    }
    return resolved;
  };
  return resolve(resolve, path);
}

/// With the directory's links resolved. `with_headers` adds all input files to the sources.
NameSet list_project_files(const std::vector<const Step *> &steps, bool with_headers) {
  std::map<fs::path, std::string> resolved_directories;
  NameSet files;
  const auto add_file = [&](const fs::path &path) {
    const auto [entry, is_new] = resolved_directories.try_emplace(path.parent_path());
    if (is_new) {
      entry->second = resolve_links(entry->first);
    }
    files.insert(entry->second / path.filename());
  };
  for (const Step *step : steps) {
    if (step->kind == StepKind::Compile) {
      add_file(fs::path(step->directory) / step->source);
    }
  }
  for (const InputFile *file : list_unique_input_files(steps)) {
    if (with_headers && file->digest != 0) {
      add_file(file->path);
    }
  }
  return files;
}

/// Walks up from both directories in step, and returns each pair below which some of `files` that
/// no earlier pair covers exists at the new path.
DirectoryMoves find_moved_ancestors(fs::path old_directory, fs::path new_directory, NameSet files) {
  DirectoryMoves moves;
  for (; old_directory != new_directory && old_directory.has_relative_path() &&
         new_directory.has_relative_path();
       old_directory = old_directory.parent_path(), new_directory = new_directory.parent_path()) {
    const DirectoryMove move{old_directory, new_directory};
    bool has_moved = false;
    std::erase_if(files, [&](const std::string &file) {
      const bool is_covered = is_under(file, move.old_directory);
      has_moved = has_moved || (is_covered && is_file(relocate_paths(file, {move})));
      return is_covered;
    });
    if (has_moved) {
      moves.push_back(move);
    }
  }
  return moves;
}

template <class StepType, class Visitor> void for_each_string(StepType &step, Visitor visit) {
  for (auto *string : {&step.directory, &step.tool, &step.source, &step.output}) {
    visit(*string);
  }
  std::ranges::for_each(step.flags, visit);
  std::ranges::for_each(step.environment, visit);
  for (auto &input : step.inputs) {
    visit(input.path);
  }
}

/// A build may spell the old location through a symbolic link, as `$PWD` does.
DirectoryMoves find_moved_aliases(const Recording &recording, const DirectoryMoves &moves) {
  std::set<std::string> visited_prefixes;
  DirectoryMoves aliases;
  const auto visit_paths = [&](llvm::StringRef text) {
    for (std::size_t start = text.find('/'); start != llvm::StringRef::npos;
         start = text.find('/', start + 1)) {
      const llvm::StringRef path = text.substr(start).take_until(
          [](char byte) { return llvm::StringRef(":=,\"").contains(byte); });
      if (!is_path_start(text.take_front(start)) || !visited_prefixes.insert(path.str()).second) {
        continue;
      }
      fs::path prefix;
      for (const fs::path &component : fs::path(path.str())) {
        prefix /= component;
        if (relocate_paths(prefix.string(), moves) != prefix ||
            relocate_paths(prefix.string(), aliases) != prefix) {
          break;
        }
        const std::string resolved = resolve_links(prefix);
        if (const std::string moved = relocate_paths(resolved, moves); moved != resolved) {
          aliases.push_back({prefix, moved});
          break;
        }
      }
    }
  };
  for (const Step &step : recording.steps()) {
    for_each_string(step, visit_paths);
  }
  return aliases;
}

Recording apply_moves(const Recording &recording, DirectoryMoves moves) {
  append(moves, find_moved_aliases(recording, moves));
  std::vector<Step> steps = recording.steps();
  std::unordered_map<const InputFile *, std::shared_ptr<const InputFile>> relocated_files;
  for (Step &step : steps) {
    for_each_string(step, [&](std::string &string) { string = relocate_paths(string, moves); });
    for (std::shared_ptr<const InputFile> &file : step.input_files) {
      const auto [entry, is_new] = relocated_files.try_emplace(file.get());
      if (is_new) {
        entry->second = std::make_shared<const InputFile>(
            InputFile{relocate_paths(file->path, moves), file->digest});
      }
      file = entry->second;
    }
  }
  std::string root = relocate_paths(recording.root(), moves);
  DirectoryMoves all_moves = moves;
  for (const DirectoryMove &earlier : recording.get_moves()) {
    all_moves.push_back({earlier.old_directory, relocate_paths(earlier.new_directory, moves)});
  }
  // A project may move back, or leave a symbolic link behind.
  std::erase_if(all_moves, [](const DirectoryMove &move) {
    return is_same_file(move.old_directory, move.new_directory);
  });
  return {std::move(root), std::move(steps), std::move(all_moves)};
}

} // namespace

std::string relocate_paths(std::string_view text, const DirectoryMoves &moves) {
  std::string relocated;
  std::size_t copied_size = 0;
  for (std::size_t start = text.find('/'); start != std::string_view::npos;
       start = text.find('/', start + 1)) {
    // The longest directory wins.
    std::string_view matched;
    std::string_view replacement;
    for (const DirectoryMove &move : moves) {
      if (move.old_directory.size() > matched.size() &&
          starts_with_directory(text.substr(start), move.old_directory)) {
        matched = move.old_directory;
        replacement = move.new_directory;
      }
    }
    if (!matched.empty() && is_path_start(text.substr(0, start))) {
      relocated.append(text.substr(copied_size, start - copied_size)).append(replacement);
      copied_size = start + matched.size();
      start = copied_size - 1;
    }
  }
  return relocated.append(text.substr(copied_size));
}

std::string find_old_directory(std::string_view text, const DirectoryMoves &moves) {
  for (const DirectoryMove &move : moves) {
    if (text.find(move.old_directory) == std::string_view::npos) {
      continue;
    }
    // A new directory may lie inside the old one.
    DirectoryMoves tested{move};
    for (const DirectoryMove &other : moves) {
      tested.push_back({other.new_directory, other.new_directory});
    }
    if (relocate_paths(text, tested) != text) {
      return move.old_directory;
    }
  }
  return "";
}

Recording relocate_recording(Recording recording, const std::string &new_root) {
  const std::string old_root = recording.root();
  if (old_root == new_root) {
    return recording;
  }
  if (!fs::path(old_root).has_relative_path()) {
    return {new_root, recording.steps(), recording.get_moves()};
  }
  std::vector<const Step *> steps;
  for (const Step &step : recording.steps()) {
    steps.push_back(&step);
  }
  DirectoryMoves moves = find_moved_ancestors(old_root, new_root, list_project_files(steps, true));
  if (moves.empty() || moves.front().old_directory != old_root) {
    moves.insert(moves.begin(), {old_root, new_root});
  }
  return apply_moves(recording, std::move(moves));
}

std::optional<Recording> relocate_to_copy(const Recording &recording, const Step &step,
                                          const std::string &path) {
  if (fs::path(step.output).filename() != fs::path(path).filename()) {
    return std::nullopt;
  }
  DirectoryMoves moves =
      find_moved_ancestors(fs::path(step.output).parent_path(), fs::path(path).parent_path(),
                           list_project_files(recording.units_of(step), false));
  return moves.empty() ? std::nullopt : std::optional(apply_moves(recording, std::move(moves)));
}

} // namespace tare
