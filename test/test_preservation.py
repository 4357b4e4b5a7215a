"""shrink preserves symbol resolution, dynamic linking and post-link edits, in a smaller file."""
import json
import re
import shutil

import pytest

from preservation import (PRINTF, UNUSED_UNIT, assert_both_produce, assert_shrinks,
                          record_and_shrink)
from recorded import LEAP, PROGRAM, THOROUGH, behaviour, needed, record
from support import C_COMPILERS, LINKERS, read_sections, read_symbols, run_tare, run_tool

RPATH = "-Wl,-rpath,'$ORIGIN'"


def read_dynamic_section(path):
    return run_tool("readelf", "-dW", path)


@pytest.mark.parametrize("compiler, anchor", [
    ("gcc", "static char *anchor = &driver_anchor;"),
    ("gcc -O2", "char *get_anchor(void) { return &driver_anchor; }"),
    ("clang-19", "void touch_anchor(void) { char *anchor = &driver_anchor; }"),
    ("clang-19 -O2", "char *anchor = &driver_anchor;")])
def test_an_anchored_archive_member_keeps_its_constructor(project, compiler, anchor):
    project.write({
        "main.c": f"""{PRINTF}
            extern char driver_anchor;
            {anchor}
            const char *driver_name = "none";
            int main(void) {{ printf("%s\\n", driver_name); }}""",
        "driver.c": """
            extern const char *driver_name;
            char driver_anchor;
            __attribute__((constructor)) static void register_driver(void) {
                driver_name = "serial";
            }"""})
    record_and_shrink(project, f"""
        {compiler} -c main.c driver.c
        ar rcs libdriver.a driver.o
        {compiler} main.o libdriver.a -o app""")
    assert_both_produce(project, "serial\n")


@pytest.mark.parametrize("compiler, linker, expected", [
    ("gcc", "bfd", "late"), ("clang-19", "bfd", "late"), ("clang-19", "lld", "early")])
def test_a_symbol_in_two_archives_resolves_to_the_same_member(project, compiler, linker, expected):
    project.write({
        "main.c": "void print_allocator(void);\nint main(void) { print_allocator(); }",
        "early.c": 'const char *get_allocator(void) { return "early"; }',
        "late.c": 'const char *get_allocator(void) { return "late"; }',
        "caller.c": PRINTF + """
            const char *get_allocator(void);
            void print_allocator(void) { printf("%s\\n", get_allocator()); }""", **UNUSED_UNIT})
    record_and_shrink(project, f"""
        {compiler} -O2 -c main.c early.c caller.c late.c unused.c
        for name in early caller late; do ar rcs $name.a $name.o; done
        {compiler} {LINKERS[linker]} main.o unused.o early.a caller.a late.a -o app""")
    assert_both_produce(project, f"{expected}\n")


@pytest.mark.parametrize("compiler, option", [
    ("gcc", "-Wl,-x"), ("gcc", "-Xlinker --discard-all"), ("gcc", "-Wl,--strip-all"),
    ("gcc", "-Wl,--retain-symbols-file=symbols.txt"), ("clang-19", "-Wl,-x")])
def test_constructor_order_survives_a_link_without_local_symbols(project, compiler, option):
    names = ["log", "config", "network"]
    project.write({"main.c": "int main(void) {}", "symbols.txt": "main\n"})
    project.write({f"{name}.c": f"""{PRINTF}
        __attribute__((constructor)) static void start_{name}(void) {{ printf("{name} "); }}"""
                   for name in names})
    record_and_shrink(project, f"""
        {compiler} -O2 -c log.c config.c network.c main.c
        {compiler} log.o config.o network.o main.o {option} -o app""")
    assert_both_produce(project, "log config network ")


@pytest.mark.parametrize("compiler, section", [
    ("gcc", ".initcall"), ("gcc", ".init.setup"), ("gcc", ".fini_hooks"),
    ("gcc", ".rodata.commands"), ("clang-19", ".initcall")])
def test_a_table_that_a_script_collects_without_keep_stays(project, compiler, section):
    project.write({
        "start.c": f"""
            __attribute__((used, section("{section}"))) static const char tens = 4, ones = 2;
            extern const char table_begin[], table_end[];
            void _start(void) {{
                const char *volatile entry = table_begin;
                int status = 0;
                while (entry != table_end) status = 10 * status + *entry++;
                __asm__ volatile("syscall" : : "a"(60 /* exit */), "D"(status));
            }}""",
        "layout.ld": f"""
            ENTRY(_start)
            SECTIONS {{
              . = 0x10000 + SIZEOF_HEADERS;
              .text : {{ *(.text .text.*) }}
              .rodata : {{ BYTE(9) table_begin = .; *({section}) table_end = .; *(.rodata*) }}
              .eh_frame : {{ *(.eh_frame) }}
              . = ALIGN(4096);
              .data : {{ *(.data .data.*) }}
            }}""", **UNUSED_UNIT})
    record_and_shrink(project, f"{compiler} -static -nostdlib -Wl,--build-id=none,-T,layout.ld"
                               " start.c unused.c -o app")
    assert_both_produce(project, "", status=42)


@pytest.mark.parametrize("compiler, expected", [
    ("clang-19 -O2", "library"), ("clang-19 -O0", "program"), ("gcc -O2", "program"),
    ("clang-19 -O2 -fsemantic-interposition", "program"),
    ("gcc -O2 -fno-semantic-interposition", "library")])
def test_a_library_call_is_interposable_only_if_it_was(project, compiler, expected):
    project.write({
        "library.c": """
            const char *get_owner(void) { return "library"; }
            const char *query_owner(void) { return get_owner(); }""",
        "host.c": PRINTF + """
            const char *query_owner(void);
            const char *get_owner(void) { return "program"; }
            int main(void) { printf("%s", query_owner()); }"""})
    record_and_shrink(project, f"{compiler} -shared -fPIC library.c -o library.so", "library.so")
    project.run("gcc host.c ./library.so -o host")
    assert project.run("./host") == expected
    shutil.copy(project / "small", project / "library.so")
    assert project.run("./host") == expected


def record_program_with_optional_import(project, compiler):
    """`app` calls compress_fast only if libcodec.so was built with -DFAST=1, as it is here."""
    project.write({
        "codec.c": """
            int has_fast_path(void) { return FAST; }
            #if FAST
            const char *compress_fast(void) { return "fast"; }
            #endif""",
        "main.c": PRINTF + """
            int has_fast_path(void);
            const char *compress_fast(void);
            int main(void) { printf("%s", has_fast_path() ? compress_fast() : "fallback"); }"""})
    project.run("gcc -shared -fPIC -DFAST=1 codec.c -o libcodec.so")
    record(project, f"{compiler} -O2 main.c -L. -lcodec {RPATH} -o app")


@pytest.mark.parametrize("compiler", [*C_COMPILERS, "gcc -fno-pie -no-pie"])
def test_default_lazy_binding_tolerates_a_missing_import(project, compiler):
    record_program_with_optional_import(project, compiler)
    assert_shrinks(project)
    assert_both_produce(project, "fast")
    project.run("gcc -shared -fPIC -DFAST=0 codec.c -o libcodec.so")
    assert_both_produce(project, "fallback")


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_the_eager_binding_trade_sets_bind_now(project, compiler):
    record_program_with_optional_import(project, compiler)
    assert_shrinks(project, "app", "--allow", "eager-binding")
    assert_both_produce(project, "fast")
    assert "BIND_NOW" not in read_dynamic_section(project / "app")
    assert "BIND_NOW" in read_dynamic_section(project / "small")


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_a_library_that_only_a_dependency_uses_stays_needed(project, compiler):
    project.write({
        "growth.c": "double exp(double);\ndouble compute_growth(double x) { return exp(x); }",
        "main.c": PRINTF + """
            double compute_growth(double);
            int main(void) { printf("%.3f", compute_growth(1)); }"""})
    project.run("gcc -shared -fPIC growth.c -o libgrowth.so")
    record_and_shrink(project, f"{compiler} -O2 main.c -Wl,--as-needed -L. -lgrowth -lm {RPATH}"
                               " -o app")
    assert_both_produce(project, "2.718")
    assert needed(project / "small") == needed(project / "app")


# Only the full search tries another hash style.
@pytest.mark.parametrize("compiler, expected, time_limit", [
    ("gcc -Wl,--hash-style=both", {"HASH", "GNU_HASH"}, THOROUGH),
    ("gcc -Wl,--hash-style=sysv", {"HASH"}, LEAP),
    ("clang-19 -Wl,--hash-style=both", {"HASH", "GNU_HASH"}, LEAP)])
def test_the_requested_hash_tables_stay(project, compiler, expected, time_limit):
    project.write({"library.c": "".join(
        f"int add_{number}(int value) {{ return value + {number}; }}\n" for number in range(24))})
    record_and_shrink(project, f"{compiler} -O2 -shared -fPIC library.c -o library.so",
                      "library.so", time_limit)
    for name in ("library.so", "small"):
        assert set(re.findall(r"\((\w*HASH)\)", read_dynamic_section(project / name))) == expected


@pytest.mark.parametrize("definition", [
    "inline int &get_serial() { static int serial; return serial; }",
    "inline int serial;\nstatic int &get_serial() { return serial; }"], ids=["local", "variable"])
def test_plugins_still_share_a_gnu_unique_variable(project, definition):
    project.write({
        "plugin.cpp": definition + """
            int get_increment();
            extern "C" int allocate_serial() { return get_serial() += get_increment(); }""",
        "increment.cpp": '[[gnu::visibility("hidden")]] int get_increment() { return 10; }',
        "host.c": PRINTF + """
            #include <dlfcn.h>
            int main(int argc, char **argv) {
                while (*++argv) {
                    void *plugin = dlopen(*argv, RTLD_NOW | RTLD_LOCAL);
                    printf("%d ", ((int (*)(void))dlsym(plugin, "allocate_serial"))());
                }
            }"""})
    record_and_shrink(project, "g++ -O2 -shared -fPIC plugin.cpp increment.cpp -o plugin.so",
                      "plugin.so")
    shutil.copy(project / "plugin.so", project / "other.so")
    project.run("gcc host.c -o host")
    for name in ("plugin.so", "small"):
        assert "UNIQUE" in {symbol.binding for symbol in read_symbols(project / name, ".dynsym")}
        assert project.run(f"./host ./other.so ./{name}") == "10 20 "


def get_newest_libstdcxx_version(path):
    return max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", run_tool("readelf", "-V", path))))


def test_a_newer_symbol_version_in_one_unit_does_not_block_os_in_the_others(project):
    """At -Os, main.cpp imports std::__throw_bad_array_new_length, of GLIBCXX_3.4.29."""
    functions = "".join(
        f"static void divide_{index}(volatile int *values) {{"
        + "".join(f" values[{slot}] %= {16 * index + 2 * slot + 3};" for slot in range(8)) + " }\n"
        for index in range(160))
    project.write({
        "main.cpp": """
            #include <string>
            #include <vector>
            int apply_divisions(int);
            int main(int argc, char **argv) {
                std::vector<std::string> paths;
                const std::string current_directory = ".";
                if (argc == 1) paths.push_back(current_directory);
                while (*++argv) paths.push_back(*argv);
                paths.push_back(std::string("/"));
                return apply_divisions(paths.size());
            }""",
        "divide.cpp": f"""{functions}
            void (*volatile divisions[])(volatile int *) = {{
                {", ".join(f"divide_{index}" for index in range(160))}}};
            int apply_divisions(int value) {{
                int values[8] = {{value}};
                for (auto divide : divisions) divide(values);
                return values[0];
            }}"""})
    report = record_and_shrink(project, """
        g++ -O2 -c main.cpp divide.cpp
        g++ main.o divide.o -o app""")
    assert_both_produce(project, "", status=2)
    version = get_newest_libstdcxx_version(project / "app")
    assert get_newest_libstdcxx_version(project / "small") == version
    all_units_os = project.build("all-units-os", "g++ -Os main.cpp divide.o")
    assert get_newest_libstdcxx_version(all_units_os) > version
    one_unit_os = project.build("one-unit-os", "g++ -Os -s main.o divide.cpp")
    assert report["after"]["file_bytes"] <= one_unit_os.stat().st_size


@pytest.mark.parametrize("compiler", ["clang++-19", "g++"])
def test_the_reported_flags_link_after_a_template_instantiation_is_removed(project, compiler):
    signature = '#include <string>\n[[gnu::visibility("default")]] std::string join(char *text)'
    project.write({"join.cpp": f"""#include <sstream>\n{signature} {{
        std::ostringstream stream;
        stream << std::string(text, text + 1) << ',' << std::string(text + 1, text + 4);
        return stream.str() + std::string(text + 4, text + 9);
    }}"""})
    compile_command = f"{compiler} -O3 -fPIC -fvisibility=hidden -c join.cpp"
    link_command = f"{compiler} -shared join.o -o library.so"
    report = record_and_shrink(project, f"{compile_command}\n{link_command}", "library.so")
    project.write({"join.cpp": signature + " { return {}; }"})
    project.run(compile_command, *report["compile_flags"])
    project.run(link_command, *report["link_flags"])
    assert "join[abi:cxx11](char*)" in project.run("nm -DC --defined-only library.so")


POST_LINK_DATA = b"data that the build adds after the link\n"


def shrink_unless_refused(project, post_link_command, expected_in_error):
    """Returns whether shrink wrote `small`. A refusal must contain `expected_in_error`."""
    project.write({**PROGRAM, "extra.bin": POST_LINK_DATA})
    record(project, f"gcc -O2 main.c scale.c -o app\n{post_link_command}")
    process = run_tare("shrink", "app", "-o", "small", "--time-limit", LEAP, "--format", "json",
                       cwd=project.root, status=None)
    if process.returncode == 3:
        assert expected_in_error in process.stderr.splitlines()[-1]
        assert not (project / "small").exists()
        return False
    assert process.returncode == 0, process.stderr
    assert (project / "small").stat().st_size < json.loads(process.stdout)["stripped"]["file_bytes"]
    assert behaviour(project, "./small") == behaviour(project, "./app") == (0, "42\n")
    return True


@pytest.mark.parametrize("name", [".resources", "signature", ".note.vendor"])
def test_a_section_added_after_the_link_is_copied_or_refused_by_name(project, name):
    if shrink_unless_refused(project, f"objcopy --add-section {name}=extra.bin app", name):
        contents = (project / "small").read_bytes()
        assert [contents[section.offset:section.offset + section.size]
                for section in read_sections(project / "small")
                if section.name == name] == [POST_LINK_DATA]


@pytest.mark.parametrize("command", ["cat extra.bin >>app", "strip app && cat extra.bin >>app"])
def test_an_appended_payload_is_copied_or_refused(project, command):
    if shrink_unless_refused(project, command, "payload"):
        assert (project / "small").read_bytes().endswith(POST_LINK_DATA)
