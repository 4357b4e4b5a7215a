#include "compare/file_facts.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"
#include "compare/gc_signs.h"
#include "compare/unit_facts.h"
#include "elf/debug_file.h"
#include "graph/roots.h"

#include <fmt/format.h>

#include <set>

namespace tare {
namespace {

class FactFinder {
public:
  FactFinder(const Program &program, Setup &setup)
      : program_(program), image_(program.first_image()), setup_(setup) {
    for (const Part &part : program.parts()) {
      for (const Symbol &symbol : part.profile.image.symbols) {
        if (symbol.undefined) {
          imports_.insert(without_version(symbol.name));
        } else if ((symbol.name.starts_with("_ZT") || symbol.name.starts_with("__")) &&
                   part.profile.image.section_of(symbol.place).role == Role::None) {
          definitions_.insert(without_suffix(symbol.name));
        }
        is_cxx_ = is_cxx_ || symbol.name.starts_with("_Z");
      }
      append(comments_, strings_in(part.profile.image, ".comment"));
      append(comments_, strings_in(part.profile.debug_file, ".comment"));
    }
    is_cxx_ = is_cxx_ || std::ranges::find(setup.units, Language::Cxx, &UnitSetup::language) !=
                             setup.units.end();
  }

  void run(const std::vector<NodeId> &dead) {
    for (const Setting setting :
         {Setting::Compiler, Setting::CpuOptions, Setting::Optimisation, Setting::Standard,
          Setting::Lto, Setting::FunctionSections, Setting::DataSections, Setting::StackProtector,
          Setting::Fortify, Setting::ControlFlow, Setting::UnwindTables, Setting::Options}) {
      setup_.facts[setting] = {};
    }
    record(Setting::Cpu,
           fmt::format("{}, {}-bit{}", image_.cpu_name, 8 * image_.word_size,
                       image_.big_endian ? ", big-endian" : ""),
           "the ELF header");
    find_compiler();
    find_lto();
    find_hardening();
    find_unwind_tables();
    find_debug_info();
    if (is_cxx_) {
      find_cxx_features();
    }
    if (program_.linked()) {
      find_linker();
      find_linkage();
      find_layout();
      setup_.facts[Setting::GcSections] = infer_gc_sections(program_, dead, setup_);
    } else {
      record(Setting::Linkage, "objects", "the ELF header");
      find_function_sections();
    }
  }

private:
  void record(Setting setting, std::string value, std::string evidence) {
    setup_.facts[setting] = {std::move(value), Certainty::Recorded, std::move(evidence)};
  }
  void infer(Setting setting, std::string value, std::string evidence) {
    setup_.facts[setting] = {std::move(value), Certainty::Inferred, std::move(evidence)};
  }
  bool any_part(auto test) const {
    return std::ranges::any_of(program_.parts(),
                               [&](const Part &part) { return test(part.profile); });
  }

  /// The C library's start-up files add the GCC that built them, which says nothing of the program.
  void find_compiler() {
    std::set<std::string> compilers;
    for (const std::string_view comment : comments_) {
      compilers.insert(compiler_in(comment));
    }
    compilers.erase("");
    if (!compilers.empty() && compilers.begin()->starts_with("Clang")) {
      std::erase_if(compilers, [](const std::string &name) { return name.starts_with("GCC"); });
    }
    if (!compilers.empty()) {
      record(Setting::Compiler, fmt::format("{}", fmt::join(compilers, " and ")), ".comment");
    }
  }

  void find_linker() {
    setup_.facts[Setting::Linker] = {};
    for (const std::string_view comment : comments_) {
      if (const std::size_t at = comment.find("LLD ");
          comment.starts_with("Linker: ") && at != std::string_view::npos) {
        record(Setting::Linker,
               fmt::format("lld {}", comment.substr(at + 4, comment.find(' ', at + 4) - at - 4)),
               ".comment");
      } else if (comment.starts_with("mold ")) {
        record(Setting::Linker, std::string(comment.substr(0, comment.find(' ', 5))), ".comment");
      }
    }
    if (image_.section_named(".note.gnu.gold-version")) {
      record(Setting::Linker, "gold", ".note.gnu.gold-version");
    } else if (!setup_.facts[Setting::Linker].known() && !comments_.empty()) {
      infer(Setting::Linker, "GNU ld", "the other linkers sign their work, and none did");
    }
  }

  void find_linkage() {
    const Linkage &linkage = image_.linkage;
    const bool program = image_.kind == ImageKind::Executable;
    record(Setting::Linkage,
           !program                      ? "shared library"
           : linkage.interpreter.empty() ? "static executable"
                                         : "dynamic executable",
           "the program headers");
    record(Setting::Relro,
           !linkage.read_only_after_relocation ? "off"
           : linkage.binds_now                 ? "full"
                                               : "partial",
           "PT_GNU_RELRO and BIND_NOW");
    if (program) {
      record(Setting::Pie, image_.position_independent ? "on" : "off", "the ELF header");
    }
    if (program && linkage.dynamic) {
      infer(Setting::ExportDynamic, exports_everything(image_) ? "on" : "off",
            exports_everything(image_) ? "`_start` is exported" : "`_start` is not exported");
    }
    const bool packed =
        std::ranges::any_of(image_.relocation_tables, [](const RelocationTable &table) {
          return table.packed && !table.target;
        });
    if (packed || !image_.loader_relocations(RelocationKind::Base).empty()) {
      record(Setting::PackedRelocations, packed ? "on" : "off", "the relocation tables");
    }
    const bool needs_library = std::ranges::any_of(linkage.needed, [](std::string_view name) {
      return name.starts_with("libstdc++") || name.starts_with("libc++");
    });
    if (needs_library) {
      record(Setting::CxxLibrary, "shared", "DT_NEEDED");
    } else if (definitions_.contains("__gxx_personality_v0") &&
               !linkage.soname.starts_with("libstdc++")) {
      infer(Setting::CxxLibrary, "static", "the file defines `__gxx_personality_v0`");
    }
  }

  void find_layout() {
    std::uint64_t page = 0;
    for (const Segment &segment : image_.segments) {
      page = std::max(page, segment.alignment);
    }
    record(Setting::PageSize, format_size(page), "the alignment of segments");
    // The headers come first, so they share a segment with code only if all constants do.
    if (image_.linkage.dynamic && !image_.segments.empty()) {
      record(Setting::SeparateCode, image_.segments.front().executable ? "off" : "on",
             "the permissions of the first segment");
    }
    const bool kept =
        std::ranges::any_of(image_.relocation_tables, [](const RelocationTable &table) {
          return static_cast<bool>(table.target);
        });
    record(Setting::EmitRelocations, kept ? "on" : "off", "the relocation tables");
  }

  void find_lto() {
    const auto shows_lto = [](const Profile &profile) {
      return std::ranges::any_of(
                 profile.debug.units,
                 [](const Unit &unit) { return unit.artificial || unit.shares_object; }) ||
             std::ranges::any_of(profile.image.symbols,
                                 [](const Symbol &symbol) {
                                   const std::string_view name =
                                       symbol.binding == Binding::Local ? symbol.name : "";
                                   const std::string_view suffix =
                                       name.substr(without_suffix(name).size());
                                   return name == "ld-temp.o" || name == "<artificial>" ||
                                          suffix.starts_with(".lto_priv") ||
                                          suffix.starts_with(".llvm.");
                                 }) ||
             std::ranges::any_of(profile.image.sections, [](const Section &section) {
               return section.name.starts_with(".gnu.lto_");
             });
    };
    if (any_part(shows_lto)) {
      infer(Setting::Lto, "on", "units or symbols that link-time optimisation made");
    } else if (setup_.units.size() > 1 &&
               any_part([](const Profile &profile) { return profile.debug.present; })) {
      infer(Setting::Lto, "off", "each unit came from an object of its own");
    }
  }

  void find_hardening() {
    if (std::ranges::any_of(setup_.functions, &FunctionTraits::guards_stack) &&
        image_.linkage.dynamic) {
      infer(Setting::StackProtector, "basic|strong|all|explicit", "calls of `__stack_chk_fail`");
    } else if (imports_.contains("__stack_chk_fail")) {
      infer(Setting::StackProtector, "basic|strong|all|explicit",
            "the import of `__stack_chk_fail`");
    }
    // Unlike memcpy, these are never proved safe, so a fortified build always calls the checking
    // form.
    static constexpr auto always_checked = std::to_array<std::string_view>(
        {"printf", "fprintf", "vprintf", "vfprintf", "dprintf", "asprintf", "vasprintf", "syslog",
         "vsyslog", "sprintf", "vsprintf", "snprintf", "vsnprintf", "longjmp"});
    for (const std::string_view name : imports_) {
      const bool checks = name.starts_with("__") && name.ends_with("_chk");
      if (checks || std::ranges::find(always_checked, name) != always_checked.end()) {
        setup_.checkable_imports.emplace_back(name);
      }
    }
    // Sorted, a checking form comes first.
    if (const std::string *first =
            setup_.checkable_imports.empty() ? nullptr : &setup_.checkable_imports.front()) {
      infer(Setting::Fortify, first->starts_with("__") ? "on" : "off",
            fmt::format("the import of `{}`", *first));
    }
    std::size_t functions = 0;
    std::size_t marked = 0;
    for_each_own_function([&](NodeId node) {
      ++functions;
      marked += as_text(program_.profile(node).image.bytes_at(program_.block(node).start, 3)) ==
                        "\xf3\x0f\x1e"
                    ? 1
                    : 0;
    });
    if (image_.cpu <= Cpu::I386 && functions != 0) {
      infer(Setting::ControlFlow, 2 * marked > functions ? "full|branch" : "off|return",
            fmt::format("{} of {} global functions start with `endbr`", marked, functions));
    }
  }

  /// Global functions that the debug info describes, and so are neither start-up code nor a
  /// library's.
  void for_each_own_function(auto visit) const {
    for (const NodeId node : program_.nodes()) {
      const Symbol *symbol = program_.symbol(node);
      if (program_.block(node).kind == BlockKind::Function && symbol != nullptr &&
          !program_.source(node).file.empty() &&
          (symbol->binding != Binding::Local || symbol->name == "main")) {
        visit(node);
      }
    }
  }

  void find_unwind_tables() {
    std::size_t functions = 0;
    std::size_t covered = 0;
    for_each_own_function([&](NodeId node) {
      ++functions;
      covered += program_.cost(node)[Share::Unwind].memory != 0 ? 1 : 0;
    });
    // In C++, functions that may throw have an entry whatever the options, so only a gap is
    // evidence.
    if (const bool gaps = 10 * covered < 9 * functions; functions != 0 && (gaps || !is_cxx_) &&
                                                        image_.cpu != Cpu::Arm &&
                                                        image_.cpu != Cpu::RiscV) {
      infer(Setting::UnwindTables, gaps ? "off" : "default|synchronous",
            fmt::format("{} of {} global functions have an unwind entry", covered, functions));
    }
  }

  void find_debug_info() {
    const auto stored = [&](bool compressed) {
      return any_part([&](const Profile &profile) {
        const SectionId id = elf::debug_section(profile.image, "info");
        return id && profile.image.sections[id].compressed == compressed;
      });
    };
    const bool separate = any_part([](const Profile &profile) { return profile.debug.present; });
    record(Setting::DebugInfo,
           stored(true)    ? "compressed"
           : stored(false) ? "embedded"
                           : "none",
           stored(true) || stored(false) ? ".debug_info"
           : separate                    ? "it is in a separate file"
                                         : "no .debug_info");
    record(Setting::Stripped,
           any_part([](const Profile &profile) {
             return static_cast<bool>(profile.image.section_named(".symtab"));
           })
               ? "no"
               : "yes",
           ".symtab");
  }

  void find_cxx_features() {
    setup_.facts[Setting::Exceptions] = setup_.facts[Setting::Rtti] = {};
    if (imports_.contains("__gxx_personality_v0") || imports_.contains("__cxa_throw")) {
      infer(Setting::Exceptions, "on", "imports of the exception runtime");
    }
    for (const std::string_view name : definitions_) {
      if (name.starts_with("_ZTV") && setup_.facts[Setting::Rtti].value != "off") {
        const std::string type_info = fmt::format("_ZTI{}", name.substr(4));
        const bool described = definitions_.contains(type_info) || imports_.contains(type_info);
        // A vtable that the loader copies in from a library has its type info there.
        if (described || !copied(name)) {
          infer(Setting::Rtti, described ? "on" : "off",
                described ? "vtables have type info"
                          : fmt::format("`{}` has no type info", Demangler().demangle(name)));
        }
      }
    }
  }

  [[nodiscard]] bool copied(std::string_view name) const {
    return std::ranges::any_of(
        copied_, [&](NodeId node) { return node && without_version(program_.name(node)) == name; });
  }

  void find_function_sections() {
    for (const Part &part : program_.parts()) {
      const Profile &profile = part.profile;
      for (const Symbol &symbol : profile.image.symbols) {
        const Section &section = profile.image.section_of(symbol.place);
        if (symbol.type == SymbolType::Function && symbol.binding == Binding::Global &&
            !section.group && section.name.starts_with(".text")) {
          infer(Setting::FunctionSections, section.name.ends_with(symbol.name) ? "on" : "off",
                fmt::format("`{}` is in `{}`", symbol.name, section.name));
          return;
        }
      }
    }
  }

  const Program &program_;
  const Image &image_;
  Setup &setup_;
  std::vector<NodeId> copied_ = program_.copied_variables();
  std::set<std::string_view> imports_;
  std::set<std::string_view> definitions_; ///< Only reserved names.
  std::vector<std::string_view> comments_;
  bool is_cxx_ = false;
};

} // namespace

void add_file_facts(const Program &program, const std::vector<NodeId> &dead, Setup &setup) {
  FactFinder(program, setup).run(dead);
}

} // namespace tare
