#include "build/validate/source_scan.h"
#include "build/validate/unit_constraints.h"
#include "toolchain/link_map.h"
#include "toolchain/script_patterns.h"
#include "toolchain/section_names.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace tare {
namespace {

Words format_map(std::string_view text) {
  Words lines;
  for (const MappedSection &section : parse_link_map(text)) {
    lines.push_back(fmt::format("{} {} {}|{} {:x} {}", section.output_section, section.name,
                                section.input.path, section.input.member, section.address,
                                section.size));
  }
  return lines;
}

ScriptPatterns scan_script_text(std::string_view text) {
  ScriptPatterns patterns;
  scan_linker_script(
      text, [](const std::string &) { return "INCLUDE again.ld .included : { *(.text.isr) }"; },
      patterns);
  return patterns;
}

std::string find_level(Choices flag_lists) {
  std::vector<Step> steps(flag_lists.size());
  std::vector<const Step *> units;
  for (const std::string_view flags : flag_lists) {
    steps[units.size()].flags = split_words(flags);
    units.push_back(&steps[units.size()]);
  }
  return shell_line(find_project_level(units));
}

TEST(LinkMap, ReadsEachLinkersFormat) {
  const Words expected{".table .a_long_section_name d x/libb.a|b.o 2008 16"};
  EXPECT_EQ(format_map("Discarded input sections\n\n .gone 0x0 0x4 a.o\n"
                       "Linker script and memory map\n\n.table 0x2008 0x10\n *(.a*)\n"
                       " .empty 0x2008 0x0 a.o\n .a_long_section_name\n"
                       "                0x2008       0x10 d x/libb.a(b.o)\n"
                       "                0x2008                symbol\n *fill* 0x2018 0x8\n"),
            expected);
  EXPECT_EQ(format_map(" VMA LMA Size Align Out In Symbol\n 2008 2008 10 4 .table\n"
                       " 2008 2008 10 4         d x/libb.a(b.o):(.a_long_section_name)\n"
                       " 2008 2008 10 1                 symbol\n"),
            expected);
  EXPECT_EQ(format_map(" VMA Size Align Out In Symbol\n 0x2008 16 4 .table\n"
                       " 0x2008 16 4         d x/libb.a(b.o):(.a_long_section_name)\n"),
            expected);
}

TEST(LinkMap, ParsesEachSpellingOfAnInput) {
  EXPECT_EQ(parse_linker_input("(copy (1)/a.a)b.o"), (LinkerInput{"copy (1)/a.a", "b.o"}));
  EXPECT_EQ(parse_linker_input("copy (1)/a.a(src/b.o)"), (LinkerInput{"copy (1)/a.a", "b.o"}));
  EXPECT_EQ(parse_linker_input("copy (1)/b.o"), (LinkerInput{"copy (1)/b.o", ""}));
}

TEST(SectionNames, AStemEndsAtADot) {
  for (const char *name : {".text", ".text.main", ".rodata.str1.1", ".init_array.00100"}) {
    EXPECT_TRUE(is_standard_section(name)) << name;
  }
  for (const char *name : {".initcall", ".database", ".texture", ".noinit", "table"}) {
    EXPECT_FALSE(is_standard_section(name)) << name;
  }
}

TEST(ScriptPatterns, FindsWhatAScriptSinglesOut) {
  const ScriptPatterns script = scan_script_text(
      "\xEF\xBB\xBF/* *(.text.comment) */\r\nSECTIONS {\r\n"
      ".text : { KEEP(*(SORT(.text.fast*))) *(EXCLUDE_FILE(*flash.o) .text .text.*) }\r\n"
      ".ram : { *libram.a:(.text*) obj/boot.o(.data) }\r\n"
      "INCLUDE more.ld handler = fallback; PROVIDE(hook = 0); }");
  EXPECT_TRUE(script.replaces_default_script());
  EXPECT_EQ(script.section_globs, (Words{".text.fast*", ".text.isr"}));
  EXPECT_EQ(script.assigned_symbols, NameSet{"handler"});
  EXPECT_TRUE(script.selects_file("", "/project/spi_flash.o"));
  EXPECT_TRUE(script.selects_file("/project/libram.a", "copy.o"));
  EXPECT_TRUE(script.selects_file("", "/project/obj/boot.o"));
  EXPECT_FALSE(script.selects_file("", "/project/main.o"));
  EXPECT_FALSE(scan_script_text("SECTIONS { } INSERT AFTER .data;").replaces_default_script());
}

TEST(SourceScan, FindsTheDeclarationsThatAreUsed) {
  constexpr std::string_view source = R"c(
    int used, before;
    __attribute__((used)) static const struct { int field; } first = {1};
    static void second(void) __attribute__((noinline, __used__));
    [[gnu::retain]] int third() { return 0; }
    const char *text = "__attribute__((used))", *after;
    const char fourth[] = "@(#) 1.0";)c";
  const NameSet names = scan_preprocessed_source(source).used_identifiers;
  for (const char *name : {"first", "second", "third", "fourth"}) {
    EXPECT_TRUE(names.contains(name)) << name;
  }
  for (const char *name : {"before", "text", "after"}) {
    EXPECT_FALSE(names.contains(name)) << name;
  }
}

TEST(SourceScan, JoinsTheLiteralsOfASectionName) {
  EXPECT_EQ(
      scan_preprocessed_source(R"(int a __attribute__((section(".data." "ram"), alias("b")));)")
          .section_names,
      NameSet{".data.ram"});
}

TEST(SourceScan, StopsAtTheEndOfAnUnterminatedLiteral) {
  EXPECT_TRUE(scan_preprocessed_source("__attribute__((section(\"").section_names.empty());
}

TEST(SourceScan, IgnoresFloatingPointInSystemHeaders) {
  const std::string header =
      "# 1 \"/include/fenv.h\" 1 3 4\ndouble f(); int fesetround(int);\n# 2 \"v3.c\" 2\n";
  const SourceScan idle = scan_preprocessed_source(header + "int x = 0xE1;");
  EXPECT_FALSE(idle.has_floating_point || idle.accesses_floating_point_environment);
  const SourceScan active = scan_preprocessed_source(header + "int x = fesetround(1e3);");
  EXPECT_TRUE(active.has_floating_point && active.accesses_floating_point_environment);
}

TEST(SourceScan, RecognizesAWipeByItsBody) {
  const auto find_wipe = [](std::string_view text) {
    return scan_preprocessed_source(text).wipe_function;
  };
  EXPECT_EQ(find_wipe("int x; void clear(char *p, int n) { while (n--) p[n] = 0; }"), "clear");
  EXPECT_EQ(find_wipe("void clear(char *p, int n) { while (n--) { log(n); p[n] = 0; } }"), "");
  EXPECT_EQ(find_wipe("static void clear(char *p, int n) { while (n--) p[n] = 0; }"), "");
}

TEST(ProjectLevel, IsTheOneThatMostUnitsShare) {
  EXPECT_EQ(find_level({"-O3", "-O3", "-O2"}), "-O3");
  EXPECT_EQ(find_level({"", "", "-O3"}), "");
  EXPECT_EQ(find_level({"-O0", "-O2"}), "-O2");
  EXPECT_EQ(find_level({"-O0", "-O0", "-O2"}), "-O2");
  EXPECT_EQ(find_level({"-O0", "-O0", "-O0", "-O2"}), "-O0");
  EXPECT_EQ(find_level({"-O1 -O2", "-O1"}), "-O1");
}

} // namespace
} // namespace tare
