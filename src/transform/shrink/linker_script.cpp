// A loader needs each segment's address to be congruent to its file offset modulo the page size.
// The script advances the address by whole pages between segments, so the offset need not move.
//
// An executable PT_LOAD maps whole file pages. Where those must hold only code, the code starts at
// a page boundary and is the last segment, so that just one boundary is padded. Linux, glibc and
// musl all zero-fill a .bss that is not in the last PT_LOAD.
//
// There is no PHDRS command. The linker derives PT_TLS, PT_NOTE, PT_GNU_STACK and the rest from its
// inputs, and places orphan sections by their flags, so the script survives changes to the program.
#include "transform/shrink/linker_script.h"

#include "base/names.h"
#include "build/arguments.h"
#include "profile/regions.h"

#include <fmt/format.h>

namespace tare {
namespace {

/// Symbols that programs compare addresses with, assuming the order text < data < bss.
constexpr std::array<std::string_view, 4> address_order_symbols{"etext", "_etext", "__etext",
                                                                "edata"};

enum class CodeLayout : std::uint8_t {
  InConstantSegment, ///< One PT_LOAD holds constants and code.
  Unaligned,         ///< Between constants and data, sharing a file page with each.
  AlignedBeforeData, ///< Between constants and data, with both boundaries padded.
  AlignedLast,       ///< After .bss, with one boundary padded.
};

bool has_symbol(const Image &image, std::string_view name) {
  return std::ranges::any_of(
      image.symbols, [&](const Symbol &symbol) { return without_version(symbol.name) == name; });
}

CodeLayout select_code_layout(const Image &original, const LinkerScriptOptions &options) {
  if (options.allows_shared_segment) {
    return CodeLayout::InConstantSegment;
  }
  if (options.allows_data_in_code_pages) {
    return CodeLayout::Unaligned;
  }
  const bool depends_on_address_order =
      options.keeps_address_order || options.sections_after_code ||
      std::ranges::any_of(original.symbols, [](const Symbol &symbol) {
        return symbol.type == SymbolType::Label &&
               std::ranges::count(address_order_symbols, without_version(symbol.name)) != 0;
      });
  // GNU ld's PLT entries for Arm encode an unsigned offset to the GOT.
  if (original.cpu == Cpu::Arm) {
    return CodeLayout::AlignedBeforeData;
  }
  // PC-relative references from the code could not reach across a larger .bss.
  constexpr std::uint64_t max_memory_size = std::uint64_t{1} << 30;
  return depends_on_address_order || original.sizes().memory > max_memory_size
             ? CodeLayout::AlignedBeforeData
             : CodeLayout::AlignedLast;
}

std::string add_boundary_symbols(std::string_view prefix, std::string_view contents) {
  return fmt::format("PROVIDE_HIDDEN({0}_start = .); {1} PROVIDE_HIDDEN({0}_end = .);", prefix,
                     contents);
}

class LinkerScriptWriter {
public:
  LinkerScriptWriter(const Image &original, const LinkerScriptOptions &options)
      : original_(original), options_(options),
        code_layout_(select_code_layout(original, options)) {}

  std::string generate_script() {
    add_line(fmt::format("PROVIDE(__executable_start = {0:#x}); . = {0:#x} + SIZEOF_HEADERS;",
                         get_base_address()));
    if (options_.discards_startup_code) {
      add_line(
          "/DISCARD/ : { */crtbegin.o(.text* .init_array .fini_array .bss) */crtbeginS.o("
          ".text* .init_array .fini_array .bss) */crti.o(.init .fini) */crtn.o(.init .fini) }");
    }
    add_constant_sections();
    if (code_layout_ != CodeLayout::AlignedLast) {
      add_code_sections();
    }
    start_segment(/*is_page_aligned=*/code_layout_ == CodeLayout::AlignedBeforeData);
    if (!deferred_sections_.empty()) {
      std::ranges::for_each(deferred_sections_, [&](const std::string &line) { add_line(line); });
      start_segment(/*is_page_aligned=*/false);
    }
    add_relro_sections();
    add_data_sections();
    if (code_layout_ == CodeLayout::AlignedLast) {
      add_code_sections();
    }
    add_line(fmt::format("/DISCARD/ : {{ *(.note.GNU-stack .gnu_debuglink .gnu.lto_*{}{}) }}",
                         options_.keeps_comment_section ? "" : " .comment",
                         options_.keeps_eh_frame ? "" : " .eh_frame"));
    add_unwind_assertion();
    const bool needs_entry =
        original_.kind != ImageKind::SharedLibrary && !options_.has_entry_option;
    return fmt::format("{}: minimal padding between segments in the file. */\n"
                       "{}SEARCH_DIR(\"=/usr/local/lib\")\nSECTIONS {{\n{}}}\n",
                       linker_script_header, needs_entry ? "ENTRY(_start)\n" : "", commands_);
  }

private:
  [[nodiscard]] std::uint64_t get_base_address() const {
    if (options_.is_position_independent) {
      return 0;
    }
    return original_.position_independent ? 0x400000 : original_.segments.front().address;
  }

  [[nodiscard]] bool has_section(std::string_view name) const {
    return static_cast<bool>(original_.section_named(name));
  }

  void add_line(std::string_view text) { commands_ += fmt::format("  {}\n", text); }

  void add_section(std::string_view name, std::string_view contents) {
    const std::string line = fmt::format("{} : {{ {} }}", name, contents);
    if (code_layout_ == CodeLayout::AlignedBeforeData && options_.sections_after_code &&
        has_word(*options_.sections_after_code, name)) {
      deferred_sections_.push_back(line);
    } else {
      add_line(line);
    }
  }

  void add_sections(Choices names) {
    for (const std::string_view name : names) {
      add_section(name, fmt::format("*({0} {0}.*)", name));
    }
  }

  [[nodiscard]] std::string select_sorted(std::string_view globs) const {
    return options_.keeps_input_order ? fmt::format("*({})", globs)
                                      : fmt::format("*(SORT_BY_ALIGNMENT({}))", globs);
  }

  void add_assertion(std::string_view condition, std::string_view message) {
    add_line(fmt::format("ASSERT({}, \"{}; run tare shrink again\")", condition, message));
  }

  /// Defines `names` at the location counter. Those that the original exports are unconditional.
  void add_symbols(Choices names) {
    Words assignments;
    for (const std::string_view name : names) {
      const bool is_exported = std::ranges::any_of(original_.symbols, [&](const Symbol &symbol) {
        return symbol.exported() && symbol.type == SymbolType::Label && symbol.name == name;
      });
      if (code_layout_ == CodeLayout::AlignedLast &&
          std::ranges::count(address_order_symbols, name) != 0) {
        // The linker evaluates PROVIDE only for a symbol that is referenced and undefined.
        add_line(fmt::format("PROVIDE({0} = ASSERT(0, \"{0} is referenced, but this script places "
                             "code after data; run tare shrink again\"));",
                             name));
      } else if (is_exported) {
        assignments.push_back(fmt::format("{} = .;", name));
      } else {
        assignments.push_back(fmt::format("PROVIDE({} = .);", name));
      }
    }
    if (!assignments.empty()) {
      add_line(fmt::format("{}", fmt::join(assignments, " ")));
    }
  }

  /// GNU ld starts a new PT_LOAD after a whole unused page, even if the permissions are compatible.
  void start_segment(bool is_page_aligned) {
    add_line(is_page_aligned ? ". = ALIGN(CONSTANT(MAXPAGESIZE)) + CONSTANT(MAXPAGESIZE);"
                             : ". += 2 * CONSTANT(MAXPAGESIZE);");
  }

  void add_constant_sections() {
    // Adjacent notes of equal alignment share a PT_NOTE, and orphan notes are placed after these.
    add_section(".note.gnu.property", "*(.note.gnu.property)");
    for (const Section &section : original_.sections) {
      if (section.role == Role::Note && section.allocated && section.name != ".note.gnu.property") {
        // lld 14 would keep quotes as a part of the name.
        add_section(section.name, fmt::format("KEEP(*({}))", section.name));
      }
    }
    add_sections({".interp", ".hash", ".gnu.hash", ".dynsym", ".gnu.version_d", ".gnu.version_r"});
    add_relocation_sections();
    add_sections({".relr.dyn", ".gnu.version", ".dynstr"});
    add_section(".rodata", select_sorted(".rodata*"));
    add_sections({".gcc_except_table"});
    if (original_.cpu == Cpu::Arm) {
      add_sections({".ARM.extab"});
      add_section(".ARM.exidx", add_boundary_symbols("__exidx", "*(.ARM.exidx*)"));
    }
    add_section(".eh_frame_hdr", "*(.eh_frame_hdr)");
    if (options_.keeps_eh_frame) {
      add_section(".eh_frame", "KEEP(*(.eh_frame))");
    }
  }

  void add_relocation_sections() {
    const std::string_view prefix = original_.word_size == 8 ? "rela" : "rel";
    std::string dynamic_inputs =
        fmt::format("*(.{0}.dyn .{0}.init* .{0}.fini* .{0}.text* .{0}.rodata* .{0}.data* "
                    ".{0}.tdata* .{0}.tbss* .{0}.got .{0}.bss* .{0}.ifunc)",
                    prefix);
    std::string plt_inputs = fmt::format("*(.{}.plt)", prefix);
    // GNU ld computes DT_RELSZ and DT_PLTRELSZ for the position of .rel.iplt in its default script.
    (original_.cpu == Cpu::Arm ? dynamic_inputs : plt_inputs) +=
        fmt::format(" *(.{}.iplt)", prefix);
    if (original_.linkage.dynamic) {
      add_section(fmt::format(".{}.dyn", prefix), dynamic_inputs);
      add_section(fmt::format(".{}.plt", prefix), plt_inputs);
    } else {
      // A static program applies its own IRELATIVE relocations, which lld emits in .rela.dyn.
      add_section(fmt::format(".{}.dyn", prefix),
                  add_boundary_symbols(fmt::format("__{}_iplt", prefix),
                                       dynamic_inputs + " " + plt_inputs));
    }
  }

  void add_code_sections() {
    if (code_layout_ != CodeLayout::InConstantSegment) {
      start_segment(/*is_page_aligned=*/code_layout_ != CodeLayout::Unaligned);
    }
    std::string inputs = "*(.text .text.* .stub .gnu.linkonce.t.*) ";
    // The FDEs that GNU ld generates assume that each kind of PLT starts an output section.
    if (options_.merges_plt_into_text) {
      inputs.insert(0, "*(.plt) *(.iplt) *(.plt.got) *(.plt.sec) ");
    } else {
      add_section(".plt", "*(.plt) *(.iplt)");
      add_sections({".plt.got", ".plt.sec"});
    }
    const std::string init_inputs = "KEEP(*(SORT_NONE(.init))) KEEP(*(SORT_NONE(.fini)))";
    if (options_.discards_startup_code) {
      add_section(".text", fmt::format("{}HIDDEN(__tare_init = .); {} HIDDEN(__tare_init_end = .);",
                                       inputs, init_inputs));
      add_assertion("__tare_init == __tare_init_end",
                    "an object has code in .init or .fini, which this script does not run");
    } else {
      add_section(".text", inputs + init_inputs);
    }
    add_symbols({"__etext", "_etext", "etext"});
  }

  void add_relro_sections() {
    if (options_.has_relro) {
      add_line(". = DATA_SEGMENT_ALIGN(8, 8);");
    }
    add_section(".tdata", "PROVIDE_HIDDEN(__tdata_start = .); *(.tdata .tdata.*)");
    add_section(".tbss", "*(.tbss .tbss.* .tcommon)");
    add_section(".preinit_array",
                add_boundary_symbols("__preinit_array", "KEEP(*(.preinit_array))"));
    for (const auto &[name, legacy_name] :
         {std::pair("init_array", "ctors"), std::pair("fini_array", "dtors")}) {
      add_section(
          fmt::format(".{}", name),
          add_boundary_symbols(fmt::format("__{}", name),
                               fmt::format("KEEP(*(SORT_BY_INIT_PRIORITY(.{0}.*) "
                                           "SORT_BY_INIT_PRIORITY(.{1}.*))) KEEP(*(.{0} .{1}))",
                                           name, legacy_name)));
    }
    add_section(".data.rel.ro", "*(.data.rel.ro .data.rel.ro.* .bss.rel.ro)");
    add_section(".dynamic", "*(.dynamic)");
    if (has_relro_got_plt()) {
      add_section(".got", all_got_inputs);
    } else if (!needs_single_got()) {
      add_section(".got", "*(.got .igot)");
    }
    if (options_.has_relro) {
      add_relro_end();
    }
  }

  /// Extends PT_GNU_RELRO to a page boundary in memory only, as the loader protects whole pages.
  void add_relro_end() {
    add_line("HIDDEN(__tare_page_offset = ABSOLUTE(.) % CONSTANT(MAXPAGESIZE));");
    const bool has_fixed_page_size =
        original_.cpu <= Cpu::I386 &&
        std::ranges::any_of(original_.segments,
                            [](const Segment &segment) { return segment.alignment == 4096; });
    if (has_fixed_page_size && !options_.uses_lld) {
      add_line(". = DATA_SEGMENT_RELRO_END(ALIGN(CONSTANT(MAXPAGESIZE)) - ., .);");
    } else {
      // If pages are smaller than MAXPAGESIZE, mprotect needs the whole range to be mapped.
      // lld 14 recognizes a RELRO section by its name.
      add_section(options_.uses_lld ? ".bss.rel.ro (NOLOAD)" : ".pad_relro (NOLOAD)",
                  "*(.relro_padding) . = ALIGN(CONSTANT(MAXPAGESIZE));");
      add_line(". = DATA_SEGMENT_RELRO_END(0, .);");
    }
    add_line(". = ALIGN(CONSTANT(MAXPAGESIZE)) + CONSTANT(MAXPAGESIZE) + __tare_page_offset;");
  }

  void add_data_sections() {
    if (!has_relro_got_plt() && needs_single_got()) {
      add_section(".got", all_got_inputs);
    } else if (!has_relro_got_plt()) {
      add_section(".got.plt", "*(.got.plt) *(.igot.plt)");
    }
    // crt1.o defines __data_start, from which garbage collectors scan.
    add_section(".data", "*crt1.o(.data) " + select_sorted(".data*") + " *(.tm_clone_table)");
    // Orphan sections are inserted before an assignment to the location counter.
    add_line(". = .;");
    add_symbols({"_edata", "edata", "__bss_start", "__bss_start__"});
    add_section(".bss", "*(.dynbss) " + select_sorted(".bss*") + " *(COMMON)");
    add_line(". = ALIGN(8);");
    add_symbols({"_end", "end", "__end__", "_bss_end__", "__bss_end__"});
    if (options_.has_relro) {
      add_line(". = DATA_SEGMENT_END(.);");
    }
  }

  /// Fails the link of a program that has gained exception handling but has no unwind tables.
  void add_unwind_assertion() {
    const bool loses_unwind_tables =
        !options_.keeps_eh_frame || (!options_.keeps_eh_frame_hdr && has_section(".eh_frame_hdr"));
    if (!loses_unwind_tables || has_symbol(original_, "__gxx_personality_v0")) {
      return;
    }
    // A static libc has LSDAs of its own.
    add_assertion(has_section(".gcc_except_table") ? "!DEFINED(__gxx_personality_v0)"
                                                   : "SIZEOF(.gcc_except_table) == 0",
                  "the program handles exceptions, but this link drops its unwind tables");
  }

  /// A static program never binds lazily, but lld protects .got.plt only under -z now.
  [[nodiscard]] bool has_relro_got_plt() const {
    return options_.binds_now || (!original_.linkage.dynamic && !options_.uses_lld);
  }

  /// For Arm, GNU ld computes GOT offsets from the start of the output section.
  [[nodiscard]] bool needs_single_got() const {
    return original_.cpu == Cpu::Arm && !options_.uses_lld;
  }

  static constexpr std::string_view all_got_inputs = "*(.got.plt) *(.igot.plt) *(.got .igot)";
  const Image &original_;
  const LinkerScriptOptions &options_;
  CodeLayout code_layout_;
  std::string commands_;
  Words deferred_sections_;
};

} // namespace

bool supports_linker_script(const Image &original, const Step &link) {
  const bool has_custom_layout =
      linker_option(link, {"T", "script", "dT", "default-script", "section-start", "Ttext", "Tdata",
                           "Tbss", "Trodata-segment", "N", "n", "omagic", "nmagic"});
  // Other CPUs and code models have sections with placement rules of their own.
  return !has_custom_layout && original.cpu <= Cpu::Arm && !original.segments.empty() &&
         original.segments.front().offset == 0 && !is_firmware(original) &&
         std::ranges::none_of(original.sections, [](const Section &section) {
           return is_any(section.name, {".ctors", ".lbss", ".ldata", ".lrodata", ".sframe"});
         });
}

std::string generate_linker_script(const Image &original, const LinkerScriptOptions &options) {
  return LinkerScriptWriter(original, options).generate_script();
}

Words get_linker_script_flags(const LinkerScriptOptions &options) {
  // GNU ld needs no flag: it never starts a PT_LOAD within a page.
  return options.uses_lld && options.allows_shared_segment ? Words{"-Wl,--no-rosegment"} : Words();
}

} // namespace tare
