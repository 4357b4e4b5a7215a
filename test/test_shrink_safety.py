"""What shrink must keep even when no test would notice, against the original's behaviour."""
import re

import pytest

from recorded import (LTO, PROGRAM, THOROUGH, behaviour, exports, needed, program_headers, record,
                      shrink, taken)
from support import (C_COMPILERS, CXX_COMPILERS, by_name, read_sections, read_segments, run_tool)

PRINTF = 'int printf(const char *, ...);\n'


def check(project, script, *args):
    """Shrinks `app`, which must get smaller and still do the same."""
    record(project, script)
    report = shrink(project, "app", *args)
    assert len(report["steps"]) > 1, report["rejected"]
    assert behaviour(project, "./small") == behaviour(project, "./app")
    assert behaviour(project, "./app")[0] == 0
    assert needed(project / "small") == needed(project / "app")
    return report


def permissions(path):
    """Those of the segment that each loaded section lies in."""
    return {section.name: segment.flags for section in read_sections(path)
            for segment in read_segments(path) if "A" in section.flags and "T" not in section.flags
            and 0 <= section.address - segment.address < segment.memory_size}


FEATURES = {
    "main.c": """
        #include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        __thread int counter = 5, zeroed;
        int chosen(void), one(void), other(void);
        extern const int first[2], second[2];
        static int (*const fixed[])(void) = {one, other};
        static void *work(void *unused) { counter += ++zeroed; return unused; }
        static void show(const char *name, const void *address) {
            FILE *maps = fopen("/proc/self/maps", "r");
            char mode[5];
            for (size_t from, to; fscanf(maps, "%zx-%zx %4s%*[^\\n]", &from, &to, mode) == 3;)
                if (from <= (size_t)address && (size_t)address < to) printf("%s %s\\n", name, mode);
        }
        int main(int count, char **words) {
            pthread_t thread;
            pthread_create(&thread, NULL, work, words);
            pthread_join(thread, NULL);
            int (*volatile function)(void) = fixed[count];
            const int *volatile array = first;
            printf("%d %d %d %d %d\\n", counter, zeroed, chosen(), function == one,
                   array == second);
            static int changing = 1;
            show("code", main), show("constant", first), show("relocated", fixed);
            show("data", &changing), show("stack", &thread);
        }""",
    "parts.c": """
        const int first[2] = {1, 2}, second[2] = {1, 2};
        int one(void) { return 1; }
        int other(void) { return 1; }
        static int fast(void) { return 9; }
        static int (*pick(void))(void) { return fast; }
        int chosen(void) __attribute__((ifunc("pick")));""",
}


@pytest.mark.parametrize("compiler", [
    "gcc", "gcc -no-pie -fno-pie", "gcc -static", "gcc -static-pie", "gcc -fuse-ld=gold",
    "gcc -fuse-ld=lld", "clang-19", "clang-19 -static"])
def test_threads_ifuncs_identity_and_permissions(project, compiler):
    report = check(project.write(FEATURES), f"{compiler} -O2 main.c parts.c -o app")
    # lld cannot read GCC's intermediate code, and an explicit -fuse-ld is not overridden.
    assert (LTO in taken(report)) == (compiler != "gcc -fuse-ld=lld")
    assert project.run("./small").startswith("5 0 9 0 0\n")
    before, after = (program_headers(project / name) for name in ("app", "small"))
    for header in ("GNU_STACK", "GNU_RELRO", "GNU_EH_FRAME", "INTERP", "TLS"):
        assert (header in after) == (header in before)
    old, new = permissions(project / "app"), permissions(project / "small")
    assert all(new[name] == old[name] for name in old.keys() & new.keys())

    def newest_libc(name):
        return max(map(int, re.findall(r"GLIBC_2\.(\d+)", project.run(f"readelf -V {name}"))),
                   default=0)
    assert newest_libc("small") <= newest_libc("app")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_exceptions_keep_their_tables_and_constructors_their_order(project, compiler):
    head = 'extern "C" int puts(const char *);\nstruct Say { const char *word;\n' \
           "Say(const char *w) : word(w) { puts(w); } ~Say() { puts(word); } };\n"
    project.write({
        "a.cpp": head + 'static Say a("a"); void fail(int x) { Say in("in"); if (x) throw x; }',
        "b.cpp": head + 'static Say b("b"); thread_local Say local("local"); void fail(int);\n'
                        "int main(int n, char **) { try { fail(n); } catch (int) {\n"
                        "puts(local.word); } }",
        "c.cpp": head + 'static Say c("c"); Say early __attribute__((init_priority(200)))("e");'})
    record(project, f"{compiler} -O1 a.cpp b.cpp c.cpp -o app")
    report = shrink(project, "--allow", "unwind")
    assert project.run("./small") == project.run("./app") and LTO in taken(report)
    assert "exceptions" in by_name(report["trades_left"])["unwind"]["obstacle"]


def test_cancellation_keeps_the_unwind_tables(project):
    project.write({"main.c": """
        #include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        static void tidy(void *word) { puts(word); }
        static void *wait(void *word) {
            pthread_cleanup_push(tidy, word);
            for (;;) pause();
            pthread_cleanup_pop(0);
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, wait, "tidied");
            pthread_cancel(thread);
            return pthread_join(thread, NULL);
        }"""})
    report = check(project, "gcc main.c -o app", "--allow", "unwind")
    assert "pthread_cancel" in by_name(report["trades_left"])["unwind"]["obstacle"]
    assert "GNU_EH_FRAME" in program_headers(project / "small")


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_every_function_keeps_its_unwind_entry(project, compiler):
    check(project.write(PROGRAM), f"{compiler} -rdynamic main.c scale.c -o app")
    frames = [(int(start, 16), int(end, 16)) for start, end
              in re.findall(r"pc=(\w+)\.\.(\w+)", project.run("readelf -wf small"))]
    addresses = re.findall(r"(\w+) T (?:main|scale|unused)\n", project.run("nm -D small"))
    assert len(addresses) == 3
    assert all(any(start <= int(address, 16) < end for start, end in frames)
               for address in addresses)


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang-19 -O2"])
def test_a_table_in_its_own_section_keeps_its_entries_in_order(project, compiler):
    entry = '#define ENTRY(n) static const int e##n __attribute__((used, section("table"))) = n;\n'
    project.write({
        "a.c": entry + "ENTRY(1) ENTRY(2) ENTRY(3)",
        "b.c": entry + PRINTF + """ENTRY(4) ENTRY(5)
            extern const int __start_table[], __stop_table[];
            int main(void) {
                for (const int *at = __start_table; at < __stop_table; ++at) printf("%d", *at);
            }"""})
    check(project, f"{compiler} a.c b.c -o app")
    assert sorted(project.run("./small")) == list("12345")


def test_a_table_that_a_linker_script_gathers_is_not_collected(project):
    project.write({"start.c": """
        static const int first __attribute__((used, section(".commands"))) = 1;
        extern const int commands[], commands_end[];
        int unused(int x) { return x * x; }
        void _start(void) { __asm__ volatile("syscall" : : "a"(60), "D"(commands_end - commands)); }
    """, "own.ld": """
        ENTRY(_start)
        SECTIONS { . = 0x400000 + SIZEOF_HEADERS; .text : { *(.text*) } .eh_frame : { *(.eh_frame) }
                   .rodata : { LONG(0) commands = .; *(.commands) commands_end = .; } }"""})
    record(project, "gcc -nostdlib -static -Wl,--build-id=none -T own.ld start.c -o app")
    assert ".rodata is removed (first" in by_name(shrink(project)["rejected"])["--gc-sections"][
        "reason"]
    assert behaviour(project, "./small") == behaviour(project, "./app") == (1, "")


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_wrapped_calls_stay_wrapped(project, compiler):
    project.write({**PROGRAM, "wrap.c": "int __real_scale(int);\n"
                                        "int __wrap_scale(int x) { return __real_scale(x) + 1; }"})
    check(project, f"{compiler} *.c -Wl,--wrap=scale -o app")
    assert project.run("./small") == "43\n"


def test_a_unit_that_opts_out_of_lto_stays_out(project):
    project.write({**PROGRAM, "scale.c": """
        int factor = 7;
        __asm__(".text\\n.globl scale\\n"
                "scale: mov factor(%rip), %eax\\nimul %edi, %eax\\nret");"""})
    report = check(project, "gcc -c -fno-lto scale.c; gcc main.c scale.o -o app")
    assert LTO in taken(report)


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_a_plugin_still_finds_the_programs_functions(project, compiler):
    project.write({
        "plugin.c": "int offered(int); int run(void) { return offered(4); }",
        "main.c": "#include <dlfcn.h>\n" + PRINTF + """
            int offered(int x) { return x + 1; }
            int main(void) {
                int (*run)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "run");
                printf("%d", run());
            }"""})
    project.build("plugin.so", "gcc -shared -fPIC plugin.c")
    check(project, f"{compiler} -rdynamic main.c -o app")
    assert exports(project / "small") == exports(project / "app")


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_a_versioned_library_keeps_its_abi(project, compiler):
    project.write({
        "lib.c": """
            int sizes[8] = {1};
            int hook(void) { return 1; }
            int old_get(void) { return 10; }
            int new_get(void) { return 20 + hook(); }
            __asm__(".symver old_get, get@V1\\n.symver new_get, get@@V2");""",
        "versions": "V1 { global: get; sizes; hook; local: *; }; V2 { global: get; } V1;",
        "main.c": PRINTF + "int get(void); int hook(void) { return 2; }\n"
                           'int main(void) { printf("%d", get()); }'})
    record(project, f"{compiler} -fPIC -shared lib.c -Wl,-soname,libv.so.1,--version-script="
                    "versions -o libv.so.1.0; ln -s libv.so.1.0 libv.so.1")
    project.build("app", "gcc main.c libv.so.1")
    (project / "new").mkdir()
    assert len(shrink(project, "libv.so.1", output="new/libv.so.1")["steps"]) > 1
    assert exports(project / "new/libv.so.1") == exports(project / "libv.so.1")
    assert "soname: [libv.so.1]" in project.run("readelf -d new/libv.so.1")
    assert project.run("env LD_LIBRARY_PATH=new ./app") == "22"


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_a_cxx_library_keeps_its_exports(project, compiler):
    project.write({"lib.cpp": """
        template <class T> T twice(T x) { static T calls; return x * 2 + calls++; }
        template long twice(long);
        struct Shape { virtual ~Shape() {} virtual int area() const; };
        int Shape::area() const { return twice(2); }
        Shape *make() { return new Shape; }"""})
    record(project, f"{compiler} -O2 -fPIC -shared lib.cpp -o libshape.so")
    assert len(shrink(project)["steps"]) > 1
    assert set(exports(project / "small")) >= set(exports(project / "libshape.so"))


def test_a_program_that_asks_for_lazy_binding_keeps_it(project):
    project.write({"lib.c": "void always(void) {}\n#ifdef NEW\nvoid newer(void) {}\n#endif",
                   "main.c": "void always(void), newer(void);\n"
                             "int main(int n, char **words) { n > 1 ? newer() : always(); }"})
    project.build("libx.so", "gcc -shared -DNEW lib.c")
    record(project, "gcc main.c -L. -lx -Wl,-z,lazy,-rpath,'$ORIGIN' -o app")
    assert LTO in taken(shrink(project))
    project.build("libx.so", "gcc -shared lib.c")
    assert behaviour(project, "./small") == behaviour(project, "./app") == (0, "")


def test_a_library_with_only_a_constructor_stays_needed(project):
    project.write({
        "hello.c": PRINTF + '__attribute__((constructor)) static void hi(void) { printf("hi"); }\n'
                            "void anchor(void) {}",
        "main.c": "void anchor(void); void never(void) { anchor(); } int main(void) { return 0; }"})
    project.build("libhello.so", "gcc -shared -fPIC hello.c")
    check(project, "gcc main.c -Wl,--as-needed -L. -lhello -Wl,-rpath,'$ORIGIN' -o app")
    assert project.run("./small") == "hi"


def test_what_a_build_takes_back_of_fast_math_stays_so(project):
    project.write({"main.c": PRINTF + """
        volatile double zero;
        int main(void) { double x = zero / zero; printf("%d", __builtin_isnan(x)); }
    """})
    check(project, "gcc -Ofast -fno-finite-math-only -c main.c; gcc main.o -o app")
    assert project.run("./small") == "1"


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_hardening_and_control_flow_marks_stay(project, compiler):
    check(project.write(PROGRAM),
          f"{compiler} -O2 -fstack-protector-all -D_FORTIFY_SOURCE=2 -fcf-protection=full main.c "
          "scale.c -Wl,-z,now,-z,relro,-z,ibt,-z,shstk -o app")
    listing = run_tool("readelf", "-ldnW", "--dyn-syms", project / "small")
    for mark in ("IBT, SHSTK", "GNU_PROPERTY", "GNU_RELRO", "NOW", "PIE", "__stack_chk_fail",
                 "__printf_chk"):
        assert mark in listing


def test_new_warnings_do_not_stop_a_build_with_werror(project):
    project.write({"main.c": """
        int puts(const char *);
        int main(int count, char **words) {
            int cells[2] = {0, 0}, beyond = 5;
            return count > 9 ? cells[beyond] : puts("ran") < 0 || !words;
        }"""})
    report = check(project, "gcc -Wall -Werror -c main.c; gcc main.o -o app")
    assert "-Os" in report["compile_flags"]


@pytest.mark.parametrize("compiler", C_COMPILERS)
@pytest.mark.parametrize("has_hook", [False, True])
def test_start_up_code_goes_only_while_it_is_idle(project, compiler, has_hook):
    hook = r'__asm__(".section .init\n call early\n .text");' if has_hook else ""
    project.write({"main.c": PRINTF + hook + r"""
        int atexit(void (*)(void));
        __attribute__((used)) void early(void) { printf("early\n"); }
        __attribute__((constructor)) static void first(void) { printf("first\n"); }
        __attribute__((destructor)) static void last(void) { printf("last\n"); }
        static void leaving(void) { printf("leaving\n"); }
        int main(void) { return atexit(leaving); }
    """})
    record(project, f"{compiler} main.c -o app")
    report = shrink(project, limit=THOROUGH)
    assert ("no start-up code" in taken(report)) != has_hook
    expected = (0, "early\n" * has_hook + "first\nleaving\nlast\n")
    assert behaviour(project, "./small") == behaviour(project, "./app") == expected
