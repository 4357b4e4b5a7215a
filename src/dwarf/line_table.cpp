#include "dwarf/line_table.h"

#include "base/sorted.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

namespace tare::dwarf {

std::string join_path(std::string_view folder, std::string_view name) {
  namespace path = llvm::sys::path;
  llvm::SmallString<256> joined;
  // With -ffile-prefix-map=DIR=. two paths that were absolute both start at the same dot.
  const bool remapped = folder.starts_with("./") && name.starts_with("./");
  if (!remapped && !path::is_absolute(name) && !path::is_absolute(name, path::Style::windows)) {
    joined = folder;
  }
  path::append(joined, name);
  path::remove_dots(joined, /*remove_dot_dot=*/true);
  return std::string(joined);
}

std::vector<LineRun> in_order_of_place(std::span<const LineRun> runs) {
  // A function's runs follow each other, so they are sorted as one.
  std::vector<std::span<const LineRun>> stretches;
  for (std::size_t first = 0, next = 1; next <= runs.size(); ++next) {
    if (next == runs.size() || runs[next].start - runs[next - 1].start != runs[next - 1].size) {
      stretches.push_back(runs.subspan(first, next - first));
      first = next;
    }
  }
  sort_by(stretches, [](std::span<const LineRun> stretch) { return stretch.front().start; });
  std::vector<LineRun> sorted;
  sorted.reserve(runs.size());
  Place covered;
  for (const std::span<const LineRun> stretch : stretches) {
    for (const LineRun &run : stretch) {
      if (const Place end = run.start.plus_at_most(run.size); end > covered) {
        const Place start = std::max(run.start, covered);
        sorted.push_back({start, end - start, run.file});
        covered = end;
      }
    }
  }
  return sorted;
}

LineTable::LineTable(const UnitReader &unit, SharedFiles &paths) : unit_(unit), paths_(paths) {
  if (!unit.root().line_table) {
    return;
  }
  Reader section = unit.sections().reader(Part::Line, unit.root().line_table.number);
  const auto [length, format] = read_initial_length(section);
  program_ = section.take(length);
  params_ = {program_.u16(), unit.header().params.AddrSize, format};
  program_.skip(params_.Version >= 5 ? 2 : 0);
  Reader header = program_.take(program_.number(params_.getDwarfOffsetByteSize()));
  instruction_size_ = header.u8();
  header.skip(params_.Version >= 4 ? 3 : 2);
  line_range_ = header.u8();
  const std::uint8_t opcode_base = header.u8();
  if (line_range_ == 0 || opcode_base == 0) {
    throw Malformed("a line table has an impossible header");
  }
  operand_counts_ = header.bytes(opcode_base - 1);
  if (params_.Version >= 5) {
    read_names(header, folders_);
    read_names(header, files_);
  } else {
    read_names_before_version_5(header);
  }
}

void LineTable::read_names(Reader &header, std::vector<Name> &names) {
  std::vector<std::pair<std::uint64_t, Form>> fields(header.u8());
  for (auto &[content, form] : fields) {
    content = header.uleb();
    form = static_cast<Form>(header.uleb());
  }
  const std::uint64_t count = header.uleb();
  if (count > header.remaining()) {
    throw Malformed("a line table names more files than it has room for");
  }
  names.resize(count);
  for (Name &name : names) {
    for (const auto &[content, form] : fields) {
      const Value value = read_value(header, form, params_);
      if (content == DW_LNCT_path) {
        name.text = value;
      } else if (content == DW_LNCT_directory_index) {
        name.folder = value.number;
      } else if (content == DW_LNCT_MD5 && value.bytes.size() >= 8) {
        digest_ += Reader(value.bytes, false).u64();
      }
    }
  }
}

void LineTable::read_names_before_version_5(Reader &header) {
  // Index 0 is not listed: it is the unit's own folder, and no file.
  folders_.emplace_back();
  files_.emplace_back();
  for (std::vector<Name> *names : {&folders_, &files_}) {
    for (Value text; !(text = read_value(header, DW_FORM_string, params_)).bytes.empty();) {
      names->push_back({text, 0, {}});
      if (names == &files_) {
        names->back().folder = header.uleb();
        header.uleb();
        header.uleb();
      }
    }
  }
}

FileId LineTable::file(std::uint64_t index) {
  if (index >= files_.size() || !files_[index].text) {
    return {};
  }
  Name &name = files_[index];
  if (!name.id) {
    // Folder 0 is the unit's own, which must not be joined to itself when it is relative.
    const std::string_view own = unit_.string(
        folders_.empty() || !folders_.front().text ? unit_.root().folder : folders_.front().text);
    const std::string_view folder = name.folder != 0 && name.folder < folders_.size()
                                        ? unit_.string(folders_[name.folder].text)
                                        : std::string_view();
    name.id = paths_.intern(join_path(join_path(own, folder), unit_.string(name.text)));
  }
  return name.id;
}

std::vector<std::uint64_t> LineTable::name_offsets() const {
  std::vector<std::uint64_t> offsets;
  for (const std::vector<Name> *names : {&folders_, &files_}) {
    for (const Name &name : *names) {
      if (name.text.form == DW_FORM_line_strp) {
        offsets.push_back(name.text.number);
      }
    }
  }
  return offsets;
}

std::vector<LineRun> LineTable::runs(const Image &image) {
  std::vector<LineRun> runs;
  std::uint64_t address = 0;
  std::uint64_t current_file = 1;
  constexpr std::uint64_t no_run = ~std::uint64_t{0};
  std::uint64_t run_file = no_run;
  std::uint64_t run_start = 0;
  bool dropped = false;
  const auto add_row = [&](std::uint64_t row_file) {
    if (row_file == run_file) {
      return;
    }
    if (run_file != no_run && address > run_start && !dropped) {
      if (const Place start = image.place_at(run_start)) {
        runs.push_back({start, address - run_start, file(run_file)});
      }
    }
    run_file = row_file;
    run_start = address;
  };
  const auto opcode_base = static_cast<unsigned>(operand_counts_.size() + 1);
  std::array<std::uint32_t, 256> advance{};
  for (unsigned opcode = opcode_base; opcode < advance.size(); ++opcode) {
    advance[opcode] = (opcode - opcode_base) / line_range_ * instruction_size_;
  }
  for (Reader program = program_; !program.done();) {
    const std::uint8_t opcode = program.u8();
    if (opcode >= opcode_base || opcode == DW_LNS_copy) {
      address += advance[opcode];
      add_row(current_file);
    } else if (opcode == DW_LNS_set_file) {
      current_file = program.uleb();
    } else if (opcode == DW_LNS_advance_pc) {
      address += program.uleb() * instruction_size_;
    } else if (opcode == DW_LNS_const_add_pc) {
      address += advance.back();
    } else if (opcode == DW_LNS_fixed_advance_pc) {
      address += program.u16();
    } else if (opcode != 0) {
      for (unsigned operand = 0; operand < operand_counts_[opcode - 1]; ++operand) {
        program.uleb();
      }
    } else if (Reader extended = program.take(program.uleb()); !extended.done()) {
      const std::uint8_t kind = extended.u8();
      if (kind == DW_LNE_set_address) {
        address = extended.number(
            static_cast<unsigned>(std::min<std::uint64_t>(extended.remaining(), 8)));
        dropped = address == 0;
      } else if (kind == DW_LNE_end_sequence) {
        add_row(no_run);
        address = 0;
        current_file = 1;
      }
    }
  }
  return runs;
}

} // namespace tare::dwarf
