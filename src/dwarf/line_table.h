// A unit's line table: the names of its source files, and which code came from which.
#pragma once

#include "dwarf/unit.h"
#include "model/debug_info.h"

namespace tare::dwarf {

/// `name` inside `folder` unless it is absolute, without `.` and `..` parts.
std::string join_path(std::string_view folder, std::string_view name);

/// Sorts the runs of all units. Where several describe one function, the first is kept.
std::vector<LineRun> in_order_of_place(std::span<const LineRun> runs);

/// The one list of paths that all workers add to.
class SharedFiles {
public:
  explicit SharedFiles(Interner<FileId> &files) : files_(files) {}
  FileId intern(std::string_view path) {
    const std::scoped_lock lock(mutex_);
    return files_.intern(path);
  }

private:
  std::mutex mutex_;
  Interner<FileId> &files_;
};

/// Every method throws Malformed on damage.
class LineTable {
public:
  LineTable(const UnitReader &unit, SharedFiles &paths);

  /// A unit names up to thousands of files, so a path is only built when it is asked for.
  FileId file(std::uint64_t index);
  FileId id_of(std::string_view path) { return paths_.intern(path); }
  /// Offsets of the names that are kept in .debug_line_str.
  [[nodiscard]] std::vector<std::uint64_t> name_offsets() const;
  /// Stands for the contents of all the files; 0 if the table has no checksums.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  /// Runs the line program, and places its addresses in `image`.
  std::vector<LineRun> runs(const Image &image);

private:
  struct Name {
    Value text;
    std::uint64_t folder = 0;
    FileId id;
  };
  void read_names(Reader &header, std::vector<Name> &names);
  void read_names_before_version_5(Reader &header);

  const UnitReader &unit_;
  SharedFiles &paths_;
  FormParams params_{};
  std::vector<Name> folders_;
  std::vector<Name> files_;
  Reader program_{{}, false};
  std::uint8_t instruction_size_ = 1;
  std::uint8_t line_range_ = 1;
  Bytes operand_counts_;
  std::uint64_t digest_ = 0;
};

} // namespace tare::dwarf
