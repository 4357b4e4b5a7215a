// With -gsplit-dwarf a program keeps only a skeleton of each unit. The entries are in a .dwo file
// for each object, or in one .dwp package.
#pragma once

#include "dwarf/unit.h"
#include "elf/elf_file.h"

#include <deque>
#include <unordered_map>

namespace tare::dwarf {

/// A .dwo file or a package. Safe to share between threads.
class SplitFile {
public:
  /// Throws Malformed.
  explicit SplitFile(elf::ElfFile file);

  [[nodiscard]] const Sections &sections() const { return sections_; }
  /// The unit that completes the skeleton with this id, or null.
  [[nodiscard]] const UnitHeader *find(std::uint64_t id) const;

private:
  void read_package_index(SectionId id);
  void add_units(Bytes contents);

  Image image_;
  Sections sections_;
  std::vector<SharedBytes> contents_;
  std::unordered_map<std::uint64_t, UnitHeader> units_;
};

/// A program's packages, which are only opened once a skeleton is met. Safe to share.
class Packages {
public:
  explicit Packages(std::vector<std::string> paths) : paths_(std::move(paths)) {}

  const std::deque<SplitFile> &files();
  /// Why some could not be read. Not while other threads ask for the files.
  [[nodiscard]] const std::vector<std::string> &warnings() const { return warnings_; }

private:
  std::vector<std::string> paths_;
  std::once_flag once_;
  std::deque<SplitFile> files_;
  std::vector<std::string> warnings_;
};

/// Finds the split units for one worker. It keeps one .dwo file open, since a program may have more
/// of them than a process can map.
class SplitFinder {
public:
  /// Nothing if it is not found, or is from another compile. Valid until the next call. Throws
  /// Malformed.
  std::optional<UnitReader> complete(const UnitReader &skeleton, const Image &program,
                                     Packages &packages);

private:
  std::optional<UnitReader> unit_in(const SplitFile &file, const UnitReader &skeleton);

  std::unique_ptr<SplitFile> open_;
  Abbreviations abbreviations_;
};

} // namespace tare::dwarf
