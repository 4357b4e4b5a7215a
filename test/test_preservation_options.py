"""shrink and merge preserve the effects of compile options, hardening included."""
import re
import signal

import pytest

from merging import merge
from preservation import PRINTF, assert_both_produce, record_and_shrink
from recorded import LEAP, THOROUGH, behaviour, record


@pytest.mark.parametrize("compiler", [
    "gcc -D_FORTIFY_SOURCE=2", "gcc -O0 -Wp,-D_FORTIFY_SOURCE=3", "gcc -include fortify.h",
    "clang-19 -D_FORTIFY_SOURCE=2"])
def test_fortify_that_is_inactive_at_o0_stays_inactive(project, compiler):
    project.write({"fortify.h": "#define _FORTIFY_SOURCE 2\n", "main.c": """
        #include <stdio.h>
        char writable_format[] = "width%n=";
        int main(void) {
            int width = 0;
            printf(writable_format, &width);
            printf("%d", width);
        }"""})
    record_and_shrink(project, f"{compiler} main.c -o app")
    assert_both_produce(project, "width=5")


@pytest.mark.parametrize("compiler, copy", [
    ("gcc", "strcpy(field, value)"), ("gcc", "memcpy(field, value, strlen(value) + 1)"),
    ("clang-19", "strcpy(field, value)")])
def test_a_fortify_check_that_depends_on_inlining_stays(project, compiler, copy):
    project.write({"main.c": f"""
        #include <stdio.h>
        #include <string.h>
        static char title[12], artist[12], album[12];
        static inline void store_field(char *field, const char *value) {{
            {copy};
            fprintf(stderr, "stored %zu bytes: %s\\n", strlen(field), field);
            fflush(stderr);
        }}
        void store_tags(char **values) {{
            store_field(title, values[0]);
            store_field(artist, values[1]);
            store_field(album, values[2]);
        }}
        int main(int argc, char **argv) {{
            for (int index = 1; index + 2 < argc; index += 3) store_tags(argv + index);
        }}"""})
    record_and_shrink(project, f"{compiler} -O2 -D_FORTIFY_SOURCE=2 main.c -o app")
    assert_both_produce(project, "", "a", "b", "c")
    assert_both_produce(project, "", "a", "b" * 14, "c", status=-signal.SIGABRT)


@pytest.mark.parametrize("compiler, option", [
    ("gcc", "-fstack-protector-strong"), ("gcc", "-fstack-protector-all"),
    ("clang-19", "-fstack-protector-strong")])
def test_the_stack_protector_of_one_unit_stays(project, compiler, option):
    project.write({
        "main.c": """
            int print_token(const char *), print_usage(const char *);
            int main(int argc, char **argv) {
                return argc == 2 ? print_token(argv[1]) : print_usage(*argv) + print_usage("");
            }""",
        "token.c": """
            #include <stdio.h>
            #include <string.h>
            int print_token(const char *input) {
                char token[24];
                return fputs(strcpy(token, input), stderr) == EOF;
            }
            __attribute__((noinline)) int print_usage(const char *program) {
                char usage[80];
                snprintf(usage, sizeof usage, "usage: %s TOKEN", program);
                return puts(usage) == EOF;
            }"""})
    record_and_shrink(project, f"""
        {compiler} -O2 -c main.c
        {compiler} -O2 {option} -c token.c
        {compiler} main.o token.o -o app""")
    assert_both_produce(project, "", "short")
    assert_both_produce(project, "", "x" * 64, status=-signal.SIGABRT)


@pytest.mark.parametrize("register", ["rbx", "rbp"])
def test_a_fixed_register_stays_reserved(project, register):
    project.write({
        "main.c": """
            void store_task(long), print_task(int), _exit(int);
            int fflush(void *);
            int main(int argc, char **argv) {
                store_task(900);
                for (int tick = 0; tick < argc + 2; ++tick) print_task(tick);
                fflush(0);
                _exit(0);
            }""",
        "task.c": PRINTF + """
            long load_task(void);
            void print_task(int tick) { printf("%ld ", load_task() + tick); }""",
        "register.s": f"""
            .section .note.GNU-stack, "", @progbits
            .text
            .globl load_task, store_task
            load_task: movq %{register}, %rax; ret
            store_task: movq %rdi, %{register}; ret
            """})
    record_and_shrink(project, f"""
        gcc -O2 -ffixed-{register} -c main.c task.c register.s
        gcc main.o task.o register.o -o app""")
    assert_both_produce(project, "900 901 902 ")


# Only the full search tries individual optimizer options.
@pytest.mark.parametrize("compiler, time_limit", [("gcc", THOROUGH), ("clang-19", LEAP)])
def test_no_jump_tables_is_not_overridden(project, compiler, time_limit):
    cases = "".join(f"case {opcode}: accumulator {'+-*^|'[opcode % 5]}= {11 * opcode + 2}; break;\n"
                    for opcode in range(80))
    project.write({"main.c": f"""
        volatile int accumulator = 20;
        __attribute__((noinline)) void execute_opcode(int opcode) {{ switch (opcode) {{{cases}}} }}
        int main(int argc, char **argv) {{ execute_opcode(argc); return accumulator; }}"""})
    report = record_and_shrink(
        project, f"{compiler} -O2 -fcf-protection -fno-jump-tables main.c -o app",
        time_limit=time_limit)
    assert_both_produce(project, "", status=7)
    assert "-fjump-tables" not in report["compile_flags"] + report["link_flags"]
    for name in ("app", "small"):
        assert not re.search(r"notrack +jmp", project.run(f"objdump -d {name}"))


@pytest.mark.parametrize("compiler, link_option, expected", [
    ("gcc", "-Ofast", "flushed"), ("clang-19", "-Ofast", "flushed"),
    ("gcc", "-ffast-math", "flushed"), ("gcc", "", "denormal")])
def test_the_link_decides_whether_denormals_are_flushed(project, compiler, link_option, expected):
    project.write({
        "main.c": PRINTF + """
            float attenuate_sample(float);
            int main(void) {
                volatile union { float value; unsigned bits; } sample = {__FLT_MIN__};
                sample.value = attenuate_sample(sample.value);
                printf(sample.bits ? "denormal" : "flushed");
            }""",
        "filter.c": "float attenuate_sample(float sample) { return sample * 0.125f; }"})
    record_and_shrink(project, f"""
        {compiler} -Ofast -c main.c filter.c
        {compiler} {link_option} main.o filter.o -o app""")
    assert_both_produce(project, expected)


@pytest.mark.parametrize("compiler, pragma", [
    ("gcc", "#pragma STDC FENV_ACCESS ON"), ("gcc", ""),
    ("clang-19", "#pragma STDC FENV_ACCESS ON"), ("clang-19", "")])
def test_a_changed_rounding_mode_still_applies(project, compiler, pragma):
    project.write({"main.c": f"""{PRINTF}
        #include <fenv.h>
        {pragma}
        int main(int argc, char **argv) {{
            float divisor = 10 * argc;
            fesetround(FE_UPWARD);
            float upper_bound = 1 / divisor;
            fesetround(FE_TOWARDZERO);
            float lower_bound = 1 / divisor;
            printf("%a %a", lower_bound, upper_bound);
        }}"""})
    record_and_shrink(project, f"{compiler} main.c -lm -o app")
    assert_both_produce(project, "0x1.999998p-4 0x1.99999ap-4")


# inspect.c interposes free to check the buffer without a use after free. It is built as
# a shared library, so no optimizer sees that the memset is observed.
WIPE_PROGRAM = {
    "main.c": """
        #include <stdlib.h>
        void read_password(char *), clear_memory(char *, size_t);
        int main(void) {
            char *password = malloc(64);
            read_password(password);
            clear_memory(password, 64);
            free(password);
        }""",
    "clear.c": """
        #include <string.h>
        void clear_memory(char *buffer, size_t size) { memset(buffer, 0, size); }""",
    "log.c": "int log_level;",
    "inspect.c": """
        #include <string.h>
        #include <unistd.h>
        static char *password;
        void read_password(char *buffer) { password = strcpy(buffer, "password"); }
        void free(void *pointer) {
            if (pointer && pointer == password) write(1, *password ? "exposed" : "cleared", 7);
        }""",
}
WIPE_BUILDS = [("gcc", "-O0"), ("gcc", "-O2 -fno-lto"), ("gcc", "-O0 -fno-lto"),
               ("clang-19", "-O1")]


def prepare_wipe_build(project, compiler, options):
    """Writes the sources, and returns a script that compiles only clear.c with `options`."""
    project.write(WIPE_PROGRAM).run("gcc -shared -fPIC inspect.c -o libinspect.so")
    return f"""
        {compiler} {options} -c clear.c
        {compiler} -O2 -c main.c log.c
        {compiler} main.o log.o clear.o -L. -linspect -Wl,-rpath,'$ORIGIN' -o app"""


@pytest.mark.parametrize("compiler, options", WIPE_BUILDS)
def test_shrink_keeps_a_memset_in_a_unit_with_its_own_options(project, compiler, options):
    record_and_shrink(project, prepare_wipe_build(project, compiler, options))
    assert_both_produce(project, "cleared")


@pytest.mark.parametrize("compiler, options", WIPE_BUILDS)
def test_merge_keeps_a_memset_in_a_unit_with_its_own_options(project, compiler, options):
    record(project, prepare_wipe_build(project, compiler, options))
    assert behaviour(project, "./app") == (0, "cleared")
    report = merge(project, "app")
    (project / "app").unlink()
    project.run("sh -c", report["command"])
    assert behaviour(project, "./app") == (0, "cleared")
    assert [source.rpartition("/")[2] for source in report["left_out"]] == ["clear.c"]


def test_a_tie_between_levels_does_not_remove_a_memset(project):
    """With one unit at -O0 and one at -O2, neither level is the project-wide one."""
    script = prepare_wipe_build(project, "gcc", "-O0")
    record_and_shrink(project, re.sub(r" log\.[co]", "", script))
    assert_both_produce(project, "cleared")
