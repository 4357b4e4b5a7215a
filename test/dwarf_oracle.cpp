// Prints what libdw reads from a file's DWARF, as an independent check on tare's own reader.
// Each line is one fact, with tabs between its fields:
//   unit    UNIT OFFSET SIZE                   its part of .debug_info
//   code    UNIT SECTION OFFSET SIZE           a range of its code
//   define  UNIT SECTION OFFSET FILE LINE      a function or variable
//   line    UNIT SECTION OFFSET SIZE FILE      a row of its line table
// A place is a section index and an offset, so that objects read like linked files.
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdio>
#include <optional>
#include <string>

namespace {

std::string text_of(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  const char *text = dwarf_formstring(dwarf_attr(die, name, &attribute));
  return text != nullptr ? text : "";
}

std::string full_path(Dwarf_Die *unit, const char *path) {
  return path[0] == '/' ? path : text_of(unit, DW_AT_comp_dir) + "/" + path;
}

/// `dwarf_decl_file` takes index 0 for "none", which is wrong from DWARF 5 on.
std::string declaring_file(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files *files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return "";
  }
  const char *path = dwarf_filesrc(files, index, nullptr, nullptr);
  return path != nullptr ? full_path(&unit, path) : "";
}

std::optional<Dwarf_Addr> address_of(Dwarf_Die *die) {
  Dwarf_Addr address = 0;
  if (dwarf_tag(die) == DW_TAG_subprogram) {
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    return dwarf_ranges(die, 0, &base, &address, &end) > 0 ? std::optional(address) : std::nullopt;
  }
  Dwarf_Attribute location;
  Dwarf_Op *operation = nullptr;
  std::size_t count = 0;
  if (dwarf_tag(die) != DW_TAG_variable || dwarf_attr(die, DW_AT_location, &location) == nullptr ||
      dwarf_getlocation(&location, &operation, &count) != 0 || count != 1) {
    return std::nullopt;
  }
  if (operation->atom == DW_OP_addr) {
    return operation->number;
  }
  Dwarf_Attribute entry;
  if (operation->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, operation, &entry) == 0 &&
      dwarf_formaddr(&entry, &address) == 0) {
    return address;
  }
  return std::nullopt;
}

struct UnitPrinter {
  Dwfl_Module *module;
  Dwarf_Addr bias;
  Dwarf_Die *unit;

  /// Leaves out what the linker dropped, whose addresses are in no section or in the headers.
  void print(const char *fact, Dwarf_Addr address, const std::string &rest) const {
    Dwarf_Addr offset = address + bias;
    Dwarf_Addr unused = 0;
    Elf_Scn *section = dwfl_module_address_section(module, &offset, &unused);
    if (section != nullptr) {
      std::printf("%s\t%s\t%zu\t%s\t%s\n", fact, text_of(unit, DW_AT_name).c_str(),
                  elf_ndxscn(section), std::to_string(offset).c_str(), rest.c_str());
    }
  }

  void print_code() const {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
      print("code", start, std::to_string(end - start));
    }
  }

  void print_definitions(Dwarf_Die *parent) const {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      int line = 0;
      if (const auto address = address_of(&die); address && dwarf_decl_line(&die, &line) == 0) {
        print("define", *address, declaring_file(&die) + "\t" + std::to_string(line));
      }
      print_definitions(&die);
    }
  }

  void print_lines() const {
    Dwarf_Lines *lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) {
      return;
    }
    for (std::size_t index = 0; index + 1 < count; ++index) {
      Dwarf_Line *line = dwarf_onesrcline(lines, index);
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      bool ends_sequence = false;
      dwarf_lineaddr(line, &start);
      dwarf_lineaddr(dwarf_onesrcline(lines, index + 1), &end);
      dwarf_lineendsequence(line, &ends_sequence);
      if (!ends_sequence && start < end) {
        print("line", start,
              std::to_string(end - start) + "\t" +
                  full_path(unit, dwarf_linesrc(line, nullptr, nullptr)));
      }
    }
  }
};

} // namespace

int main(int argc, char **argv) {
  const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                 dwfl_offline_section_address, nullptr};
  Dwfl *session = dwfl_begin(&callbacks);
  Dwfl_Module *module = argc == 2 ? dwfl_report_offline(session, "", argv[1], -1) : nullptr;
  dwfl_report_end(session, nullptr, nullptr);
  Dwarf_Addr bias = 0;
  Dwarf *dwarf = module != nullptr ? dwfl_module_getdwarf(module, &bias) : nullptr;
  if (dwarf == nullptr) {
    std::fprintf(stderr, "dwarf_oracle FILE: %s\n", dwfl_errmsg(-1));
    return 2;
  }
  Dwarf_Off next = 0;
  std::size_t header = 0;
  for (Dwarf_Off start = 0;
       dwarf_nextcu(dwarf, start, &next, &header, nullptr, nullptr, nullptr) == 0; start = next) {
    Dwarf_Die unit;
    if (dwarf_offdie(dwarf, start + header, &unit) == nullptr ||
        dwarf_tag(&unit) != DW_TAG_compile_unit) {
      continue;
    }
    std::printf("unit\t%s\t%s\t%s\n", text_of(&unit, DW_AT_name).c_str(),
                std::to_string(start).c_str(), std::to_string(next - start).c_str());
    const UnitPrinter printer{module, bias, &unit};
    printer.print_code();
    printer.print_definitions(&unit);
    printer.print_lines();
  }
  dwfl_end(session);
  return 0;
}
