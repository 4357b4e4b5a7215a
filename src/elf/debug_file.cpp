#include "elf/debug_file.h"

#include "base/files.h"
#include "elf/input.h"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <llvm/ADT/StringExtras.h>

#include <functional>

namespace tare::elf {
namespace {

std::string hex(Bytes bytes) { return llvm::toHex(as_text(bytes), /*LowerCase=*/true); }

struct DebugLink {
  std::string_view name;
  std::uint32_t checksum = 0;
};

std::optional<DebugLink> debug_link(const Image &image) {
  const SectionId id = image.section_named(".gnu_debuglink");
  if (!id || image.sections[id].bytes.size() < 8) {
    return std::nullopt;
  }
  const Bytes bytes = image.sections[id].bytes;
  const std::string_view text = as_text(bytes.first(bytes.size() - 4));
  return DebugLink{text.substr(0, text.find('\0')), Reader(bytes.last(4), image.big_endian).u32()};
}

fs::path folder_of(const Image &image) {
  std::error_code ignored;
  return fs::canonical(image.path, ignored).parent_path();
}

/// Each folder above the file that has a `usr/lib/debug`, nearest first.
std::vector<fs::path> roots_above(const fs::path &folder) {
  std::vector<fs::path> roots;
  std::error_code ignored;
  for (fs::path root = folder;; root = root.parent_path()) {
    if (fs::is_directory(root / "usr/lib/debug", ignored)) {
      roots.push_back(root);
    }
    if (root == root.parent_path()) {
      return roots;
    }
  }
}

void add_by_build_id(std::vector<fs::path> &candidates, const fs::path &folder, Bytes build_id) {
  if (build_id.size() < 2) {
    return;
  }
  const fs::path name =
      fmt::format(".build-id/{}/{}.debug", hex(build_id.first(1)), hex(build_id.subspan(1)));
  candidates.push_back(folder / name);
  for (const fs::path &root : roots_above(folder)) {
    candidates.push_back(root / "usr/lib/debug" / name);
  }
}

std::optional<ElfFile> first_match(const std::vector<std::string> &candidates, const Image &image,
                                   auto objection, std::vector<std::string> &warnings) {
  std::vector<std::string> refusals;
  for (const std::string &path : candidates) {
    if (is_same_file(path, image.path)) {
      continue;
    }
    try {
      ElfFile file = open_elf_at(path);
      const std::optional<std::string> reason = objection(file.image);
      if (!reason) {
        return file;
      }
      refusals.push_back(fmt::format("ignored {}: it does not match: {}", path, *reason));
    } catch (const Error &error) {
      refusals.push_back(fmt::format("ignored {}", error.what()));
    }
  }
  warnings.insert(warnings.end(), refusals.begin(), refusals.end());
  return std::nullopt;
}

std::vector<std::string> existing_files(const std::vector<fs::path> &candidates) {
  std::vector<std::string> paths;
  for (const fs::path &path : candidates) {
    if (is_file(path) && !std::ranges::any_of(paths, std::bind_front(is_same_file, path))) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::optional<std::string> compare_build_ids(Bytes wanted, Bytes found) {
  if (std::ranges::equal(wanted, found)) {
    return std::nullopt;
  }
  const auto show = [](Bytes id) { return id.empty() ? "none" : hex(id); };
  return fmt::format("its build id is {}, not {}", show(found), show(wanted));
}

bool same_layout(const Image &image, const Image &other) {
  return std::ranges::all_of(image.sections, [&](const Section &section) {
    if (!section.allocated || section.synthetic || !image.has_section_headers) {
      return true;
    }
    const SectionId id = twin_of(section, other);
    if (!id) {
      return false;
    }
    const Section &twin = other.sections[id];
    return twin.size == section.size &&
           (twin.bytes.empty() || std::ranges::equal(twin.bytes, section.bytes));
  });
}

} // namespace

ElfFile open_elf_at(const std::string &path) {
  SharedBytes file = map_file(path);
  if (!is_elf(file.bytes)) {
    throw Error(fmt::format("{}: is not an ELF file", path));
  }
  try {
    ElfFile elf = open_elf(std::move(file));
    elf.image.path = path;
    return elf;
  } catch (const Malformed &damage) {
    throw Error(fmt::format("{}: {}", path, damage.what()));
  }
}

SectionId debug_section(const Image &image, std::string_view name) {
  SectionId id = image.section_named(fmt::format(".debug_{}", name));
  if (!id) {
    id = image.section_named(fmt::format(".zdebug_{}", name));
  }
  return id && !image.sections[id].bytes.empty() ? id : SectionId();
}

std::optional<std::string> mismatch(const Image &image, const Image &debug_file) {
  if (!same_kind(image, debug_file)) {
    return "it is another kind of file, or for another CPU";
  }
  if (!image.build_id.empty()) {
    return compare_build_ids(image.build_id, debug_file.build_id);
  }
  // An unstripped copy of the program can be checked byte for byte, without the link's checksum.
  const SectionId text = debug_file.section_named(".text");
  const bool whole = text && !debug_file.sections[text].bytes.empty();
  const Bytes bytes = debug_file.file.bytes;
  if (const auto link = debug_link(image); link && !whole) {
    if (crc32_gzip_refl(0, bytes.data(), bytes.size()) != link->checksum) {
      return "its checksum is not the one in .gnu_debuglink";
    }
  } else if (!same_layout(image, debug_file)) {
    return "its sections differ";
  }
  return std::nullopt;
}

std::optional<ElfFile> find_debug_file(const Image &image, std::vector<std::string> &warnings) {
  const fs::path folder = folder_of(image);
  std::vector<fs::path> candidates;
  add_by_build_id(candidates, folder, image.build_id);
  if (!image.build_id.empty()) {
    candidates.emplace_back(image.path + ".debug");
  }
  if (const auto link = debug_link(image)) {
    candidates.push_back(folder / link->name);
    candidates.push_back(folder / ".debug" / link->name);
    for (const fs::path &root : roots_above(folder)) {
      candidates.push_back(root / "usr/lib/debug" / folder.lexically_relative(root) / link->name);
    }
  }
  return first_match(
      existing_files(candidates), image, [&](const Image &found) { return mismatch(image, found); },
      warnings);
}

std::vector<std::string> find_packages(const Image &image, const Image &debug_file) {
  std::error_code ignored;
  return existing_files(
      !image.linked()
          ? std::vector<fs::path>()
          : std::vector<fs::path>{image.path + ".dwp", fs::canonical(image.path, ignored) += ".dwp",
                                  debug_file.path + ".dwp",
                                  fs::path(debug_file.path).replace_extension(".dwp")});
}

std::vector<std::string> split_file_candidates(const Image &image, std::string_view folder,
                                               std::string_view name) {
  std::vector<fs::path> candidates{fs::path(folder) / name};
  // The build's folder may have moved, with the program somewhere below it.
  const fs::path beside = folder_of(image);
  for (fs::path root = beside; root != root.parent_path(); root = root.parent_path()) {
    candidates.push_back(root / name);
  }
  candidates.push_back(beside / fs::path(name).filename());
  return existing_files(candidates);
}

std::optional<ElfFile> find_supplementary_file(const Image &debug_file,
                                               std::vector<std::string> &warnings) {
  const SectionId gnu = debug_file.section_named(".gnu_debugaltlink");
  const SectionId standard = debug_file.section_named(".debug_sup");
  if (!gnu && !standard) {
    return std::nullopt;
  }
  // DWARF 5's form starts with a version and a flag.
  Reader link = debug_file.reader_at(gnu ? Place(gnu, 0) : Place(standard, 3));
  const fs::path name = link.string();
  if (name.empty()) {
    return std::nullopt;
  }
  const Bytes build_id = link.bytes(gnu ? link.remaining() : link.uleb());
  const fs::path folder = folder_of(debug_file);
  std::vector<fs::path> candidates{folder / name};
  for (const fs::path &root : roots_above(folder)) {
    candidates.push_back(root / name.relative_path());
  }
  add_by_build_id(candidates, folder, build_id);
  const auto objection = [&](const Image &found) {
    const SectionId own = found.section_named(".debug_sup");
    const std::string_view checksum = own ? as_text(found.sections[own].bytes) : "";
    return gnu ? compare_build_ids(build_id, found.build_id)
           : checksum.ends_with(as_text(build_id))
               ? std::nullopt
               : std::optional<std::string>("its checksum is another");
  };
  std::optional<ElfFile> file =
      first_match(existing_files(candidates), debug_file, objection, warnings);
  if (!file) {
    warnings.push_back(fmt::format("some debug info is in {}, which was not found", name.string()));
  }
  return file;
}

} // namespace tare::elf
