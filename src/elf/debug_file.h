// Finds the separate files that hold a binary's symbols and debug info.
#pragma once

#include "elf/elf_file.h"

namespace tare::elf {

/// Throws Error, naming the file, if it is unreadable or not ELF.
ElfFile open_elf_at(const std::string &path);

/// Why `debug_file` is not from the same link as `image`; nothing if it is.
std::optional<std::string> mismatch(const Image &image, const Image &debug_file);

/// Looks where GDB does, by build id and by debuglink, in any `usr/lib/debug` that stands above the
/// file, as in an unpacked package, and in FILE.debug. A candidate that does not match earns a
/// warning.
std::optional<ElfFile> find_debug_file(const Image &image, std::vector<std::string> &warnings);

/// The file that dwz moved shared debug info to, if `debug_file` names one.
std::optional<ElfFile> find_supplementary_file(const Image &debug_file,
                                               std::vector<std::string> &warnings);

/// The .dwp packages that stand beside a linked file or its debug file, under the same name.
std::vector<std::string> find_packages(const Image &image, const Image &debug_file);

/// The files that may be the .dwo which was written as `name` from `folder`: in that place, or
/// moved along with the program.
std::vector<std::string> split_file_candidates(const Image &image, std::string_view folder,
                                               std::string_view name);

/// The section with DWARF data of this name, such as "info", compressed or not.
SectionId debug_section(const Image &image, std::string_view name);

} // namespace tare::elf
