// Derives the input files of a step from the file accesses of its processes.
#pragma once

#include "build/recording.h"
#include "build/syscall_tracer.h"

#include <map>
#include <unordered_set>

namespace tare {

/// Maps a path that goes through a symbolic link to its canonical path.
using SymbolicLinks = std::map<std::string, std::string>;

/// Hashes each version of a file once.
class InputFileTable {
public:
  /// The file as it is now. Its digest is 0 if nothing is at `path`. Null for a directory or
  /// device.
  std::shared_ptr<const InputFile> get_current_version(const std::string &path);

  /// The same for a path that the caller has just found missing.
  std::shared_ptr<const InputFile> get_missing_version(const std::string &path);

  /// Those at any depth, as they were when `directory` was first asked for.
  const SymbolicLinks &list_symbolic_links(const std::string &directory);

  /// If `arguments` name a precompiled header, remembers that it was made from `input_files`.
  void add_precompiled_header(const std::string &directory, const Words &arguments,
                              const InputFiles &input_files);
  /// Null unless it was made during the recording.
  [[nodiscard]] const InputFiles *find_precompiled_header_inputs(const InputFile &header) const;

private:
  struct Version {
    std::array<std::int64_t, 4> stat_signature{};
    std::shared_ptr<const InputFile> file;
  };
  std::unordered_map<std::string, Version> versions_;
  std::map<std::string, SymbolicLinks> links_by_directory_;
  std::map<Digest, InputFiles> precompiled_header_inputs_;
};

/// The accesses of one invocation of a compiler or linker.
class AccessLog {
public:
  AccessLog(InputFileTable &table, const Step &call, const Words &command);

  /// Hashes a file before the process reads it, so that a later edit is not taken for its contents.
  void add_access(const FileAccess &access);
  /// Call it when the invocation has ended. Empty if no access was seen, or if the files behind a
  /// precompiled header are unknown.
  [[nodiscard]] InputFiles get_input_files() const;
  /// GCC writes a module's interface below the working directory, where its importers read it.
  [[nodiscard]] bool wrote_module_interface() const;

private:
  /// The shortest prefix of `path` that is missing, which stands for all the paths below it.
  std::string find_missing_prefix(std::string path);

  InputFileTable &table_;
  std::string tool_;
  /// Files that the invocation wrote, and its response files, which the recording holds expanded.
  std::unordered_set<std::string> ignored_paths_;
  std::unordered_map<std::string, std::shared_ptr<const InputFile>> read_files_;
  InputFiles missing_files_;
  /// Missing paths that were only passed to stat. The invocation may create them by a rename.
  std::unordered_set<std::string> missing_lookups_;
  std::unordered_map<std::string, bool> directory_exists_;
  /// Include directories that go through a link, and the links below system include directories.
  SymbolicLinks include_links_;
};

/// Those of an invocation's input files that `step` keeps. Empty for a compile whose source is not
/// among them, as after a cache hit.
InputFiles select_input_files(const Step &step, InputFiles input_files);

/// The build itself may change or delete a file after a step has read it. A compile's input files
/// are then unknown. A link's lose that file, and gain the final version of a shared library.
void forget_outdated_input_files(std::vector<Step> &steps, InputFileTable &table);

} // namespace tare
