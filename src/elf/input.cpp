#include "elf/input.h"

#include "base/expected.h"
#include "base/words.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace tare::elf {
namespace {

bool is_linker_script(std::string_view text) {
  static constexpr auto commands = std::to_array<std::string_view>(
      {"GNU ld script", "GROUP", "INPUT", "OUTPUT_FORMAT", "SECTIONS", "MEMORY", "ENTRY("});
  return std::ranges::any_of(commands, [&](std::string_view command) {
    return text.find(command) != std::string_view::npos;
  });
}

/// What a file that is not ELF is instead.
std::string_view describe_other_format(Bytes bytes) {
  using llvm::file_magic;
  const std::string_view start = as_text(bytes).substr(0, 1 << 14);
  const file_magic::Impl magic = llvm::identify_magic(as_text(bytes));
  if (start.empty()) {
    return "is empty";
  }
  if (magic == file_magic::bitcode) {
    return "is LLVM bitcode, which has no machine code yet; link it, or compile without -flto";
  }
  if (magic == file_magic::wasm_object) {
    return "is a WebAssembly (Wasm) module; tare reads only ELF";
  }
  if (magic >= file_magic::macho_object && magic <= file_magic::macho_file_set) {
    return "is a Mach-O file; tare reads only ELF";
  }
  if (magic == file_magic::pecoff_executable || start.starts_with("MZ")) {
    return "is a Windows PE file; tare reads only ELF";
  }
  if (magic == file_magic::coff_object && !start.starts_with(std::string_view("\0\0", 2))) {
    return "is a COFF object for Windows PE; tare reads only ELF";
  }
  if (starts_with_any(start, {"\xfd"
                              "7zXZ",
                              "\x28\xb5\x2f\xfd", "\x1f\x8b"})) {
    return "is compressed with xz, zstd or gzip; unpack it first";
  }
  if (start.starts_with("tare snapshot ")) {
    return "is a snapshot, which only 'tare diff' and 'tare flags' read";
  }
  if (start.starts_with("#!")) {
    return "is a script, not an ELF file; give the program that it runs";
  }
  if (start.find('\0') != std::string_view::npos) {
    return "is not an ELF file or an archive";
  }
  return is_linker_script(start) ? "is a linker script; give the files that it names"
                                 : "is text, not an ELF file or an archive";
}

Image filler(const std::string &path, std::string member, SharedBytes file) {
  Image image;
  image.path = path;
  image.member = std::move(member);
  image.file = std::move(file);
  image.sections.add({});
  return image;
}

void add_filler_section(Image &image, std::string_view name, Content content, std::uint64_t start,
                        std::uint64_t end) {
  if (start < end) {
    Section section;
    section.name = name;
    section.content = content;
    section.synthetic = true;
    section.offset = start;
    section.size = section.counted.file = end - start;
    image.sections.add(section);
  }
}

void add_member(Input &input, Member member) {
  if (is_elf(member.file.bytes)) {
    input.members.push_back(std::move(member));
    return;
  }
  const std::string_view what = describe_other_format(member.file.bytes);
  // One warning stands for all: an archive built with -flto has hundreds of such members.
  if (input.warnings.empty()) {
    input.warnings.push_back(fmt::format("{}: {}", display_name(member.path, member.name), what));
  }
  Image image = filler(input.path, member.name, member.file);
  image.member_offset = member.offset;
  add_filler_section(image, "[unknown member]", Content::Unknown, 0, member.file.bytes.size());
  input.fillers.push_back(std::move(image));
}

/// Returns the members, and adds the archive's own bytes to `input`.
std::vector<Member> read_archive(Input &input, const SharedBytes &file) try {
  std::vector<Member> members;
  const auto archive = or_malformed(
      llvm::object::Archive::create(llvm::MemoryBufferRef(as_text(file.bytes), input.path)));
  Image own = filler(input.path, "", file);
  std::uint64_t covered = 0;
  const auto cover = [&](std::string_view name, Content content, Bytes part) {
    const auto start = static_cast<std::uint64_t>(part.data() - file.bytes.data());
    if (start > file.bytes.size() || part.size() > file.bytes.size() - start) {
      throw Malformed("truncated: a member runs past the end of the archive");
    }
    add_filler_section(own, "[archive headers]", Content::Headers, covered, start);
    covered = start + part.size();
    add_filler_section(own, name, content, start, name.empty() ? start : covered);
    return start;
  };
  if (const Bytes index = as_bytes(archive->getSymbolTable()); !index.empty()) {
    cover("[archive index]", Content::Symbols, index);
  }
  // The first pass only looks for damage, which LLVM reports after the loop has ended.
  std::vector<llvm::object::Archive::Child> children;
  llvm::Error error = llvm::Error::success();
  for (const llvm::object::Archive::Child &child : archive->children(error)) {
    children.push_back(child);
  }
  or_malformed(std::move(error));
  for (const llvm::object::Archive::Child &child : children) {
    Member member{
        .path = input.path, .name = or_malformed(child.getName()).str(), .offset = 0, .file = {}};
    if (archive->isThin()) {
      member.file = map_file(or_malformed(child.getFullName()));
    } else {
      member.file = {as_bytes(or_malformed(child.getBuffer())), file.owner, file.mapped};
      member.offset = cover("", Content::Headers, member.file.bytes);
    }
    members.push_back(std::move(member));
  }
  add_filler_section(own, "[archive headers]", Content::Headers, covered, file.bytes.size());
  input.fillers.push_back(std::move(own));
  return members;
} catch (const Malformed &damage) {
  throw Error(fmt::format("{}: {}", input.path, damage.what()));
}

} // namespace

bool is_elf(Bytes bytes) { return as_text(bytes).starts_with("\177ELF"); }

bool is_binary(Bytes bytes) {
  return is_elf(bytes) || llvm::identify_magic(as_text(bytes)) == llvm::file_magic::archive;
}

std::vector<std::string> objects_under(const std::string &folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  for (const fs::directory_entry &entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (entry.is_symlink() || !entry.is_regular_file()) {
      continue;
    }
    std::array<char, 64> start{};
    std::ifstream(entry.path(), std::ios::binary).read(start.data(), start.size());
    const llvm::file_magic magic = llvm::identify_magic({start.data(), start.size()});
    if (magic == llvm::file_magic::archive ||
        (magic == llvm::file_magic::elf_relocatable && entry.path().extension() != ".dwo")) {
      paths.push_back(entry.path());
    }
  }
  if (paths.empty()) {
    throw Error(fmt::format("{}: holds no objects or archives", folder));
  }
  std::ranges::sort(paths);
  return paths;
}

Input open_input(const std::string &path, const SharedBytes &file) {
  Input input;
  input.path = path;
  input.archive = is_binary(file.bytes) && !is_elf(file.bytes);
  if (is_elf(file.bytes)) {
    input.members.push_back({.path = path, .name = "", .offset = 0, .file = file});
  } else if (!input.archive) {
    throw Error(fmt::format("{}: {}", path, describe_other_format(file.bytes)));
  } else {
    for (Member &member : read_archive(input, file)) {
      add_member(input, std::move(member));
    }
    // Reading the headers has mapped most of it, and hundreds more may be opened before its turn.
    release_pages(file, file.bytes);
  }
  return input;
}

std::vector<Member> members_of_archive(const std::string &path) {
  Input input;
  input.path = path;
  return read_archive(input, map_file(path));
}

} // namespace tare::elf
