// Opens a file that the user named, and lists the ELF files in it.
#pragma once

#include "model/image.h"

namespace tare::elf {

/// One ELF file: an input itself, or a member of an archive.
struct Member {
  std::string path;
  std::string name; ///< Empty unless it is in an archive.
  std::uint64_t offset = 0;
  SharedBytes file;
};

struct Input {
  std::string path;
  bool archive = false;
  std::vector<Member> members;
  /// The bytes of an archive that are in no ELF member.
  std::vector<Image> fillers;
  std::vector<std::string> warnings;
};

/// Throws Error, naming the file and what it is, unless it is ELF or an archive.
Input open_input(const std::string &path, const SharedBytes &file);
inline Input open_input(const std::string &path) { return open_input(path, map_file(path)); }

/// Every member, ELF or not. Throws Error if the archive is damaged.
std::vector<Member> members_of_archive(const std::string &path);

/// The ELF objects and archives under a folder, sorted. Throws Error if there are none.
std::vector<std::string> objects_under(const std::string &folder);

bool is_elf(Bytes bytes);
/// ELF or an archive.
bool is_binary(Bytes bytes);

} // namespace tare::elf
