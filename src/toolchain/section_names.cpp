#include "toolchain/section_names.h"

#include "base/words.h"

namespace tare {
namespace {

bool has_stem(std::string_view name, bool (*is_stem)(std::string_view)) {
  for (std::size_t end = name.find('.', 1); end != std::string_view::npos;
       end = name.find('.', end + 1)) {
    if (is_stem(name.substr(0, end))) {
      return true;
    }
  }
  return is_stem(name);
}

bool is_constructor_stem(std::string_view name) {
  return is_any(name, {".preinit_array", ".init_array", ".fini_array", ".ctors", ".dtors"});
}

} // namespace

bool is_standard_section_stem(std::string_view name) {
  // clang-format off
  static const NameSet stems{
      ".text", ".text.startup", ".text.exit", ".text.hot", ".text.unlikely", ".text.sorted", ".ltext",
      ".rodata", ".rodata1", ".rodata.str", ".rodata.cst", "rodata.cst32", ".srodata", ".lrodata",
      ".data", ".data1", ".data.rel", ".data.rel.local", ".data.rel.ro", ".data.rel.ro.local",
      ".sdata", ".sdata2", ".ldata", ".bss", ".sbss", ".sbss2", ".lbss", ".dynbss", ".dynsbss",
      "COMMON", "LARGE_COMMON", ".common", ".scommon", ".tcommon", ".tdata", ".tbss", ".copyrel",
      ".plt", ".iplt", ".got", ".igot", ".toc", ".stub", ".glue_7", ".glue_7t", ".v4_bx",
      ".vfp11_veneer", ".trampolines", ".rel", ".rela", ".relr", ".dynamic", ".dynsym", ".dynstr",
      ".hash", ".gnu.hash", ".gnu.version", ".gnu.version_d", ".gnu.version_r", ".gnu.linkonce",
      ".interp", ".eh_frame", ".eh_frame_hdr", ".sframe", ".gcc_except_table", ".ARM.exidx",
      ".ARM.extab", ".tm_clone_table", ".jcr", ".pad_relro", ".relro_padding", ".stapsdt.base",
      "__patchable_function_entries", "__mcount_loc"};
  // clang-format on
  return stems.contains(name) || is_constructor_stem(name) ||
         starts_with_any(
             name, {"__libc_", ".rodata.str1", ".rodata.cst", ".srodata.cst", ".progmem.gcc"});
}

bool is_standard_section(std::string_view name) {
  // GNU ld names its range extension thunks after the section that needs them.
  return has_stem(name, is_standard_section_stem) || name.ends_with(".__stub") ||
         name.ends_with(".stub");
}

bool is_constructor_section(std::string_view name) { return has_stem(name, is_constructor_stem); }

} // namespace tare
