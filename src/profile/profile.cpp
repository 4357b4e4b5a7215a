#include "profile/profile.h"

#include "base/phase.h"
#include "base/sorted.h"
#include "dwarf/debug_reader.h"
#include "elf/debug_file.h"
#include "elf/mini_debug_info.h"
#include "elf/relocations.h"
#include "elf/symbols.h"
#include "elf/unwind.h"
#include "profile/charges.h"

#include <fmt/core.h>

namespace tare {
namespace {

/// Runs a stage, and puts the file's name in front of any damage that it meets.
auto naming_damage(const std::string &name, auto stage) {
  try {
    return stage();
  } catch (const Malformed &damage) {
    throw Error(fmt::format("{}: {}", name, damage.what()));
  }
}

elf::ElfFile open_headers(const elf::Member &member) {
  elf::ElfFile file = naming_damage(display_name(member.path, member.name),
                                    [&] { return elf::open_elf(member.file); });
  file.image.path = member.path;
  file.image.member = member.name;
  file.image.member_offset = member.offset;
  return file;
}

void run_stages(Opened &opened, const Needs &needs, Workers workers, Profile &profile) {
  elf::ElfFile &file = opened.elf;
  const Image &image = file.image;
  const bool separate = opened.debug_file && !elf::debug_section(image, "info");
  const Image &holder = separate ? opened.debug_file->image : image;
  // An object's debug info needs its relocations, so it is read afterwards, on this thread.
  const bool beside = image.linked() && needs.debug.any();
  auto debug = (beside ? workers : Workers(1)).start([&] {
    return phase("debug info", [&] {
      return dwarf::read_debug_info(image, holder, opened.packages, needs.debug, workers);
    });
  });
  if (needs.owners) {
    phase("relocations", [&] { elf::read_relocations(file, needs.debug.any(), workers); });
    phase("unwind", [&] { elf::read_unwind(file); });
    profile.structure = find_structure(image, needs.reach, workers);
  }
  dwarf::DebugRead read = debug.get();
  profile.debug = std::move(read.info);
  append(file.warnings, read.warnings);
  if (needs.owners && needs.debug.units) {
    profile.attribution =
        phase("attribution", [&] { return attribute(image, profile.structure, profile.debug); });
  }
  if (needs.owners) {
    profile.atoms = phase(
        "charges", [&] { return charge_bytes(image, profile.structure, profile.debug, workers); });
  }
}

} // namespace

DebugFiles::DebugFiles(const std::vector<std::string> &paths,
                       const std::vector<elf::Input> &inputs) {
  for (const std::string &path : paths) {
    const elf::ElfFile debug_file = elf::open_elf_at(path);
    if (elf::debug_section(debug_file.image, "info.dwo") && !debug_file.image.linked()) {
      packages_.push_back(path);
      continue;
    }
    std::string objection = "is given as a debug file, but no input can have one";
    const std::size_t matches = by_input_.size();
    for (const elf::Input &input : inputs) {
      if (input.archive) {
        continue;
      }
      if (const auto reason =
              elf::mismatch(open_headers(input.members.front()).image, debug_file.image)) {
        objection = fmt::format("does not match {}: {}", input.path, *reason);
      } else {
        by_input_.emplace_back(input.path, path);
      }
    }
    if (by_input_.size() == matches) {
      throw Error(fmt::format("{}: {}", path, objection));
    }
  }
}

std::optional<elf::ElfFile> DebugFiles::for_image(const Image &image,
                                                  std::vector<std::string> &warnings) const {
  if (!image.linked() || !image.member.empty()) {
    return std::nullopt;
  }
  for (const auto &[input, debug_file] : by_input_) {
    if (input == image.path) {
      return elf::open_elf_at(debug_file);
    }
  }
  return elf::debug_section(image, "info") ? std::nullopt : elf::find_debug_file(image, warnings);
}

Opened open_member(const elf::Member &member, const DebugFiles &debug_files, const Needs &needs) {
  Opened opened{open_headers(member), std::nullopt, debug_files.packages()};
  if (needs.owners || needs.debug.any()) {
    opened.debug_file = debug_files.for_image(opened.elf.image, opened.elf.warnings);
    if (!opened.debug_file && !opened.elf.section_of_type(elf::abi::SHT_SYMTAB)) {
      opened.debug_file = elf::open_mini_debug_info(opened.elf.image, opened.elf.warnings);
    }
    naming_damage(opened.elf.image.display_name(), [&] {
      phase("symbols", [&] {
        elf::read_symbols(opened.elf, opened.debug_file ? &*opened.debug_file : nullptr);
      });
    });
  }
  return opened;
}

Profile make_profile(Opened opened, const Needs &needs, Workers workers) {
  Profile profile;
  const std::string name = opened.elf.image.display_name();
  naming_damage(name, [&] { run_stages(opened, needs, workers, profile); });
  profile.image = std::move(opened.elf.image);
  if (opened.debug_file) {
    profile.debug_file = std::move(opened.debug_file->image);
  }
  for (const std::string &warning : opened.elf.warnings) {
    profile.warnings.push_back(fmt::format("{}: {}", name, warning));
  }
  return profile;
}

Profile filler_profile(Image image) {
  Profile profile;
  profile.image = std::move(image);
  return profile;
}

} // namespace tare
