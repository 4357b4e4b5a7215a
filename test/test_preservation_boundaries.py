"""Behaviour that depends on the boundary between units, on the loader, or on the section layout."""
import signal

import pytest

from merging import merge
from preservation import PRINTF, UNUSED_UNIT, assert_both_produce, record_and_shrink
from recorded import THOROUGH, behaviour, record, shrink, taken
from support import C_COMPILERS, CXX_COMPILERS, read_section, read_symbols


def get_rejection_reasons(report):
    return " ".join(f"{row['name']}: {row['reason']}" for row in report["rejected"])


def run_with_library(project, library, name, *environment):
    """Runs `app` with `library` installed as `name`."""
    project.write({f"installed/{name}": (project / library).read_bytes()})
    return behaviour(project, "env", "LD_LIBRARY_PATH=installed", *environment, "./app")


@pytest.mark.parametrize("c_compiler, cxx_compiler", zip(C_COMPILERS, CXX_COMPILERS))
def test_unwinding_passes_through_a_c_unit(project, c_compiler, cxx_compiler):
    project.write({
        "walk.c": """
            #include <pthread.h>
            int walk(int (*visit)(int)) { return visit(1) + visit(2); }
            void exit_if(int condition) { if (condition) pthread_exit(0); }""",
        "main.cpp": """
            #include <cstdio>
            extern "C" { int walk(int (*)(int)); void exit_if(int); }
            struct Guard { ~Guard() { std::puts("released"); } };
            static int visit(int index) { if (index == 2) throw index; return 0; }
            int main(int argc, char **) {
                try { walk(visit); } catch (int) { std::puts("caught"); }
                Guard guard;
                exit_if(argc);
            }"""})
    record_and_shrink(project, f"{c_compiler} -O2 -c walk.c; {cxx_compiler} -O2 -c main.cpp;"
                               f" {cxx_compiler} main.o walk.o -o app")
    assert_both_produce(project, "caught\nreleased\n")


def test_a_library_gains_no_unresolved_import(project):
    project.write({
        "lib.c": """
            inline unsigned mix(unsigned x) {
                x ^= x >> 16; x *= 0x7feb352d; x ^= x >> 15; x *= 0x846ca68b; return x ^ x >> 16;
            }
            unsigned hash(unsigned a, unsigned b) { return mix(mix(a) + mix(b)); }""",
        "main.c": "unsigned hash(unsigned, unsigned); int main(void) { return !hash(1, 2); }"})
    report = record_and_shrink(project, "gcc -O2 -fPIC -shared lib.c -o libx.so", "libx.so")
    project.build("app", "gcc main.c -L. -lx")
    assert run_with_library(project, "small", "libx.so") == (0, "")
    assert "import `mix` is added" in get_rejection_reasons(report)


def test_an_ifunc_resolver_still_sees_the_environment(project):
    project.write({
        "lib.c": """
            #include <stdlib.h>
            static int get_one(void) { return 1; }
            static int get_two(void) { return 2; }
            static int (*resolve(void))(void) { return getenv("ONE") ? get_one : get_two; }
            int get(void) __attribute__((ifunc("resolve")));
            int get_double(void) { return 2 * get(); }""",
        "main.c": "int get_double(void); int main(void) { return get_double(); }"})
    record_and_shrink(project, "gcc -O2 -fPIC -shared lib.c -o libx.so", "libx.so")
    project.build("app", "gcc main.c -L. -lx")
    assert run_with_library(project, "small", "libx.so", "ONE=1") == (2, "")


def test_a_weak_reference_that_the_linker_resolved_stays_null(project):
    project.write({"hook.c": "int hook(void) { return 1; }", "main.c": """
        int hook(void) __attribute__((weak));
        int main(void) { return hook ? hook() : 0; }"""})
    project.build("hook.so", "gcc -shared -fPIC hook.c")
    record_and_shrink(project, "gcc -O2 -fno-pie -no-pie main.c -o app")
    assert behaviour(project, "env", "LD_PRELOAD=./hook.so", "./small") == (0, "")


def test_boundary_symbols_still_enclose_code_and_data(project):
    project.write({"main.c": PRINTF + """
        extern char __executable_start[], __data_start[], _end[];
        _Alignas(64) volatile long root = 1;
        int main(void) {
            char *volatile bounds[] = {__executable_start, (char *)main, __data_start,
                                       (char *)&root, _end};
            for (int index = 0; index < 4; ++index) printf("%d", bounds[index] < bounds[index + 1]);
        }"""})
    assert "linker script" in taken(record_and_shrink(project, "gcc -O2 main.c -o app"))
    assert_both_produce(project, "1111")


@pytest.mark.parametrize("section", [".rodata.commands", ".data.commands"])
def test_a_table_between_sentinels_keeps_its_order(project, section):
    const = "const" if section.startswith(".rodata") else ""
    attributes = f'__attribute__((used, aligned(8), section("{section}")))'
    project.write({
        "first.c": f"{const} char table_start[0] {attributes};",
        "entry.c": f"{const} struct {{ long id, value; }} entry {attributes} = {{1, 2}};",
        "last.c": f"{const} char table_end[0] {attributes};",
        "main.c": PRINTF + """
            extern char table_start[], table_end[];
            char *volatile end = table_end;
            int main(void) { printf("%ld", end - table_start); }"""})
    record_and_shrink(project, "gcc -O2 main.c first.c entry.c last.c -o app")
    assert_both_produce(project, "16")


def test_a_stack_protector_is_not_inlined_into_a_function_that_never_returns(project):
    project.write({
        "copy.c": PRINTF + """
            int copy(const char *text) {
                char name[16];
                for (int index = 0; (name[index] = text[index]); ++index) {}
                return printf("%s", name);
            }""",
        "main.c": "void exit(int); int copy(const char *);\n"
                  "int main(int argc, char **argv) { exit(copy(argv[1]) < 0); }"})
    record_and_shrink(project, "gcc -O2 -fstack-protector-strong copy.c main.c -o app")
    assert behaviour(project, "./small", "x" * 40)[0] == -signal.SIGABRT


WIPES = {"loop": ("-O2", "for (char *byte = data; size--;) *byte++ = 0;"),
         "fortified": ("-O2 -D_FORTIFY_SOURCE=2", "memset(data, 0, size);"),
         "plain": ("-O2", "memset(data, 0, size);")}


@pytest.mark.parametrize("name", WIPES)
def test_a_wipe_in_its_own_unit_stays(project, name):
    flags, body = WIPES[name]
    project.write({
        "clear.c": f"#include <string.h>\nvoid clear(void *data, size_t size) {{ {body} }}",
        "main.c": """
            #include <fcntl.h>
            #include <stdlib.h>
            #include <unistd.h>
            void clear(void *, size_t);
            int main(void) {
                char *key = malloc(200), seen = 1;
                volatile off_t address = (off_t)(key + 100);
                int memory = open("/proc/self/mem", O_RDONLY);
                if (read(open("main.c", O_RDONLY), key + 100, 1) != 1) return 2;
                clear(key, 200);
                free(key);
                return pread(memory, &seen, 1, address) != 1 || seen;
            }"""})
    record_and_shrink(project, f"gcc {flags} -c *.c; gcc main.o clear.o -o app")
    assert_both_produce(project, "")
    project.run("sh -c", merge(project)["command"])
    assert behaviour(project, "./app") == (0, "")


def test_a_definition_of_a_math_function_does_not_call_itself(project):
    project.write({
        "round.c": "#include <math.h>\nfloat roundf(float x) { return round(x); }",
        "main.c": "#include <math.h>\nvolatile float x = 2.5;\n"
                  "int main(void) { return roundf(x); }"})
    record_and_shrink(project, "gcc round.c main.c -lm -o app")
    assert_both_produce(project, "", status=3)


def test_operations_in_two_units_are_not_fused(project):
    project.write({"multiply.c": "double multiply(double a, double b) { return a * b; }",
                   "main.c": "double multiply(double, double); volatile double a, b, c;\n"
                             "int main(void) { return multiply(a, b) - c; }"})
    record_and_shrink(project, "gcc -O2 -mfma multiply.c main.c -o app")
    assert "vfm" not in project.run("objdump -d small")


def test_dlopen_is_still_called_from_the_library_with_the_run_path(project):
    project.write({
        "plugin.c": "int unused;",
        "lib.c": '#include <dlfcn.h>\nvoid *load(void) { return dlopen("plugin.so", RTLD_NOW); }',
        "main.c": "void *load(void); int main(void) { return !load(); }"})
    (project / "plugins").mkdir()
    project.build("plugins/plugin.so", "gcc -shared plugin.c")
    record_and_shrink(project, "gcc -fPIC -shared lib.c -Wl,-rpath,plugins -o libx.so", "libx.so")
    project.build("app", "gcc main.c -L. -lx")
    assert run_with_library(project, "small", "libx.so") == (0, "")


def test_a_static_object_is_destroyed_before_the_library_that_created_it(project):
    project.write({
        "lib.cpp": """
            void create();
            bool is_open;
            static struct Log {
                Log() { is_open = true; create(); }
                ~Log() { is_open = false; }
            } log;""",
        "main.cpp": """
            extern "C" int printf(const char *, ...);
            extern bool is_open;
            struct Registry { ~Registry() { printf("%d", is_open); } };
            void create() { static Registry registry; }
            int main() {}"""})
    project.build("libx.so", "g++ -O2 -fPIC -shared lib.cpp")
    record_and_shrink(project, "g++ -O2 main.cpp -L. -lx -Wl,-rpath,. -o app", time_limit=THOROUGH)
    assert_both_produce(project, "1")


def test_an_exported_constant_can_still_be_interposed(project):
    project.write({"limit.c": "const int limit = 16;", "other.c": "int other;",
                   "get.c": "extern const int limit; int get(void) { return limit; }",
                   "main.c": "const int limit = 7; int get(void); int main() { return get(); }"})
    record_and_shrink(project, "gcc -O2 -fPIC -c limit.c get.c other.c;"
                               " gcc -shared *.o -o libx.so", "libx.so")
    project.build("app", "gcc main.c -L. -lx")
    assert run_with_library(project, "small", "libx.so") == (7, "")
    project.run("sh -c", merge(project, "libx.so")["command"])
    assert run_with_library(project, "libx.so", "libx.so") == (7, "")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_an_inline_function_is_not_taken_from_a_unit_with_other_options(project, compiler):
    project.write({
        "mix.h": """
            inline unsigned mix(unsigned x) {
                x ^= x >> 16; x *= 0x7feb352d; x ^= x >> 15; x *= 0x846ca68b; x ^= x >> 13;
            #ifdef __AVX2__
                x = 0;
            #endif
                return x;
            }""",
        "fast.cpp": '#include "mix.h"\nunsigned (*fast_mix)(unsigned) = mix;',
        "other.cpp": "int other;",
        "main.cpp": '#include "mix.h"\n'
                    "int main(int n, char **) { return !mix(mix(n) + mix(n + 1) + mix(n + 2)); }"})
    record_and_shrink(project, f"{compiler} -O2 -mavx2 -c fast.cpp;"
                               f" {compiler} -O2 fast.o main.cpp other.cpp -o app")
    assert_both_produce(project, "")


FLOATING_POINT = {
    "folded multiply-add": ("clang-19", "double get(double a) { return a * 10 - 1; }",
                            "double get(double); int main(void) { return get(0.1) != 0; }"),
    "flush to zero": ("gcc", "typedef float real; real get(real x) { return x * 1e-10f; }", """
        #include <xmmintrin.h>
        float get(float);
        int main() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); return get(1e-30f) != 0; }"""),
}


@pytest.mark.parametrize("name", FLOATING_POINT)
def test_floating_point_results_stay(project, name):
    compiler, function, main = FLOATING_POINT[name]
    record_and_shrink(project.write({"get.c": function, "main.c": main}),
                      f"{compiler} get.c main.c -o app")
    assert_both_produce(project, "")


def test_x87_arguments_are_still_rounded(project):
    project.write({"equal.c": "int is_equal(double a, double b) { return a == b; }",
                   "main.c": "int is_equal(double, double); volatile double one = 1, ten = 10;\n"
                             "int main(void) { return is_equal(one / ten, 0.1); }"})
    record_and_shrink(project, "i686-linux-gnu-gcc -O2 -static equal.c main.c -o app")
    assert behaviour(project, "qemu-i386", "./small") == (1, "")


def test_a_failed_allocation_still_sets_errno(project):
    project.write({"main.c": """
        #include <errno.h>
        #include <stdlib.h>
        void *block;
        int main(int argc, char **argv) {
            errno = 0;
            block = malloc((size_t)argc << 60);
            return errno != ENOMEM;
        }"""})
    record_and_shrink(project, "clang-19 main.c -o app")
    assert_both_produce(project, "")


@pytest.mark.parametrize("compiler", ["musl-gcc", "gcc -fcommon", "i686-linux-gnu-gcc -fPIC",
                                      "arm-linux-gnueabihf-gcc -static"])
def test_what_the_toolchain_generates_excludes_nothing(project, compiler):
    project.write({"count.c": "int total, rand(void); int count(void) { return total += rand(); }",
                   "main.c": PRINTF + 'int count(void); int main(void) { printf("%d", count()); }'})
    assert record_and_shrink(project, f"{compiler} -O2 count.c main.c -o app")["rejected"] == []


@pytest.mark.parametrize("flag", ["-flto", "-frecord-gcc-switches", "-B/usr/libexec/mold",
                                  "-fpatchable-function-entry=5"])
def test_merge_accepts_an_ordinary_build(project, flag):
    constructor = PRINTF + '__attribute__((constructor)) void NAME(void) { printf("NAME"); }'
    project.write({"main.c": "int main(void) { return 0; }",
                   **{f"{name}.c": constructor.replace("NAME", name) for name in "ab"}})
    record(project, f"gcc -O2 {flag} -c *.c; gcc -O2 {flag} main.o a.o b.o -o app")
    expected = project.run("./app")
    project.run("sh -c", merge(project)["command"])
    assert project.run("./app") == expected


def test_merge_does_not_reorder_entries_of_one_name_in_different_sections(project):
    entry = '__attribute__((used, section(".table.{}"))) static int entry = {};'
    project.write({
        "a.c": entry.format("x", 1), "b.c": entry.format("y", 2), "c.c": entry.format("x", 3),
        "table.ld": "SECTIONS { .table : { table = .; *(.table.*) } } INSERT AFTER .data;",
        "main.c": "extern int table[]; int main(void) { return table[1]; }"})
    record(project, "gcc -c *.c; gcc main.o a.o b.o c.o -T table.ld -o app")
    project.run("sh -c", merge(project)["command"])
    assert behaviour(project, "./app") == (2, "")


def test_merge_does_not_bypass_defsym(project):
    project.write({"real.c": "int get(void) { return 1; }",
                   "main.c": "int get(void); int get_mock(void) { return 2; }\n"
                             "int main(void) { return get(); }"})
    record(project, "gcc -O2 -c *.c; gcc main.o real.o -Wl,--defsym=get=get_mock -o app")
    report = merge(project)
    assert [row["source"] for row in report["isolated"]] == ["real.c"]
    project.run("sh -c", report["command"])
    assert behaviour(project, "./app") == (2, "")


def test_the_dynamic_section_keeps_its_terminator(project):
    project.write({"main.c": "int main(void) { return 0; }"})
    report = record_and_shrink(project, "gcc main.c -o app", time_limit=THOROUGH)
    assert "--spare-dynamic-tags" in taken(report)
    assert "(NULL)" in project.run("readelf -d small")


def test_data_follows_the_code_where_that_saves_padding(project):
    """The code nearly fills a page, and the data ends early in one."""
    project.write({"main.c": """
        const char table[6600] = {1, 2};
        int main(int argc, char **argv) { __asm__(".fill 3800, 1, 0x90"); return table[argc]; }"""})
    report = record_and_shrink(project, "gcc -O2 main.c -o app", time_limit=THOROUGH)
    assert "less padding" in taken(report)
    assert_both_produce(project, "", status=2)
    text, got = (read_section(project / "small", name) for name in (".text", ".got"))
    assert got.offset // 4096 > (text.offset + text.size - 1) // 4096


FIRMWARE = {"board.ld": """
    MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
             RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K }
    ENTRY(Reset_Handler)
    SECTIONS {
      .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } >FLASH
      .config : { KEEP(*(.config)) } >FLASH
      .data : { *(.data*) } >RAM AT>FLASH
      .bss : { *(.bss*) } >RAM
    }""", "startup.c": """
    int main(void);
    void Reset_Handler(void) { *(volatile unsigned *)0xe000ed88 = 0xf << 20; main(); }
    __attribute__((used, section(".vectors"))) void *const vectors[] = {0, Reset_Handler};
    """, **UNUSED_UNIT}


def shrink_firmware(project, sources):
    record(project.write({**FIRMWARE, **sources}),
           "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 -nostdlib -T board.ld *.c -o app")
    report = shrink(project)
    assert report["after"]["loaded_bytes"] < report["before"]["loaded_bytes"]
    return {symbol.name: symbol.value for symbol in read_symbols(project / "small.debug")}


@pytest.mark.parametrize("section", [".data", ".data.ramfunc"])
def test_a_function_in_a_data_section_stays_in_ram_and_main_is_not_inlined(project, section):
    addresses = shrink_firmware(project, {
        "erase.c": f'__attribute__((section("{section}")))\n'
                   "void erase(void) { *(volatile int *)0x40022010 = 1; }",
        "main.c": "void erase(void); int main(void) { for (;;) erase(); }"})
    assert addresses["erase"] >> 28 == 2 and "main" in addresses


def test_a_constant_in_a_named_section_is_not_folded(project):
    shrink_firmware(project, {
        "config.c": '__attribute__((used, section(".config"))) const int serial = 0x12345678;',
        "main.c": "extern const int serial;\n"
                  "int main(void) { for (;;) *(volatile int *)0x40000000 = serial; }"})
    assert (project / "small").read_bytes().count(bytes.fromhex("78563412")) == 1


def test_mold_with_an_alias_is_validated(project):
    project.write({"mock.c": "int get_mock(void) { return 2; }",
                   "main.c": "int get(void); int main(void) { return get(); }", **UNUSED_UNIT})
    record_and_shrink(project, "gcc -fuse-ld=mold *.c -Wl,--defsym=get=get_mock -o app")
    assert_both_produce(project, "", status=2)
