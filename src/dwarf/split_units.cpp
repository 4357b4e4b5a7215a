#include "dwarf/split_units.h"

#include "dwarf/unit_source.h"
#include "elf/debug_file.h"

#include <fmt/core.h>

namespace tare::dwarf {
namespace {

/// The columns of a package's index that GNU's version 2 and DWARF 5 number alike, and one that
/// only DWARF 5 has.
enum Column : std::uint8_t {
  InfoColumn = 1,
  AbbrevColumn = 3,
  StringOffsetsColumn = 6,
  RangeListsColumn = 8,
  ColumnCount = 9,
};

/// A split unit names no bases: its tables start right after their headers.
void skip_table_headers(UnitHeader &unit) {
  unit.string_offsets += unit.table_header_size();
  unit.range_lists += unit.list_header_size();
}

} // namespace

SplitFile::SplitFile(elf::ElfFile file)
    : image_(std::move(file.image)), sections_(image_, nullptr, ".dwo") {
  if (const SectionId index = elf::debug_section(image_, "cu_index")) {
    read_package_index(index);
    return;
  }
  // Each type unit may have a section of its own, with the same name.
  for (const SectionId id : image_.sections.ids()) {
    if (image_.sections[id].name.ends_with("debug_info.dwo")) {
      add_units(contents_.emplace_back(elf::section_contents(image_, id)).bytes);
    }
  }
}

void SplitFile::add_units(Bytes contents) {
  Abbreviations abbreviations;
  for (std::uint64_t offset = 0; offset < contents.size();) {
    UnitHeader unit = unit_at(contents, offset, image_.big_endian);
    offset += unit.bytes.size();
    if (!unit.describes_type) {
      skip_table_headers(unit);
      units_.emplace(UnitReader(sections_, unit, abbreviations, false).split_id(), unit);
    }
  }
}

/// LLVM's reader trusts the index's row numbers, so it is read here.
void SplitFile::read_package_index(SectionId id) {
  const SharedBytes contents = elf::section_contents(image_, id);
  Reader index(contents.bytes, image_.big_endian, 4);
  const std::uint64_t columns = index.u32();
  index.skip(4);
  const std::uint64_t slots = index.u32();
  if (columns >= ColumnCount) {
    throw Malformed("its index has more columns than there are sections");
  }
  Reader ids = index.take(8 * slots);
  Reader rows = index.take(4 * slots);
  const std::uint64_t table = index.offset();
  while (!ids.done()) {
    const std::uint64_t unit_id = ids.u64();
    const std::uint64_t row = rows.u32();
    if (row == 0) {
      continue;
    }
    std::array<std::uint64_t, ColumnCount> starts{};
    Reader names(contents.bytes, image_.big_endian, table);
    Reader offsets(contents.bytes, image_.big_endian, table + (4 * columns * row));
    for (std::uint64_t column = 0; column < columns; ++column) {
      const std::uint32_t name = names.u32();
      starts[name < ColumnCount ? name : 0] = offsets.u32();
    }
    UnitHeader unit =
        unit_at(sections_.contents(Part::Info), starts[InfoColumn], image_.big_endian);
    unit.abbreviations += starts[AbbrevColumn];
    unit.string_offsets = starts[StringOffsetsColumn];
    unit.range_lists = starts[RangeListsColumn];
    skip_table_headers(unit);
    units_.emplace(unit_id, unit);
  }
}

const UnitHeader *SplitFile::find(std::uint64_t id) const {
  const auto found = units_.find(id);
  return found == units_.end() ? nullptr : &found->second;
}

const std::deque<SplitFile> &Packages::files() {
  std::call_once(once_, [&] {
    for (const std::string &path : paths_) {
      try {
        files_.emplace_back(elf::open_elf_at(path));
      } catch (const Error &error) {
        warnings_.push_back(fmt::format("ignored {}", error.what()));
      } catch (const Malformed &damage) {
        warnings_.push_back(fmt::format("ignored {}: {}", path, damage.what()));
      }
    }
  });
  return files_;
}

std::optional<UnitReader> SplitFinder::unit_in(const SplitFile &file, const UnitReader &skeleton) {
  const UnitHeader *header = file.find(skeleton.split_id());
  return header == nullptr ? std::nullopt
                           : std::optional<UnitReader>(std::in_place, file.sections(), *header,
                                                       abbreviations_, skeleton);
}

std::optional<UnitReader> SplitFinder::complete(const UnitReader &skeleton, const Image &program,
                                                Packages &packages) {
  for (const SplitFile &package : packages.files()) {
    if (auto unit = unit_in(package, skeleton)) {
      return unit;
    }
  }
  const auto open = [&](elf::ElfFile file) {
    // Abbreviations are cached by their address, which another file may now take.
    abbreviations_ = {};
    open_ = std::make_unique<SplitFile>(std::move(file));
    return unit_in(*open_, skeleton);
  };
  if (auto unit = open_ ? unit_in(*open_, skeleton) : std::nullopt) {
    return unit;
  }
  // With -gsplit-dwarf=single an object is its own .dwo file, even inside an archive.
  if (auto unit = elf::debug_section(program, "info.dwo") ? open(elf::open_elf(program.file))
                                                          : std::nullopt) {
    return unit;
  }
  const Root &root = skeleton.root();
  for (const std::string &path : elf::split_file_candidates(program, skeleton.string(root.folder),
                                                            skeleton.string(root.split_name))) {
    try {
      if (auto unit = open(elf::open_elf_at(path))) {
        return unit;
      }
    } catch (const Error &error) {
      throw Malformed(error.what());
    }
  }
  return std::nullopt;
}

} // namespace tare::dwarf
