"""`dead-code` in a linked file. What it calls dead is overwritten, and the program must run."""
import pytest

from graphs import (GC, SPLIT, TARGETS, dead_symbols, graph_as_c, overwritten, random_graph,
                    reachable)
from support import LINKERS, findings, loaded_bytes, patch, run_tool, tare_json

# Everything named live_* is used on every run. Inputs come from argc, so that nothing folds.
HAZARDS = r"""
    int printf(const char *, ...);
    #define KEEP __attribute__((noinline))
    #define STEP(name, n) KEEP static int name(int x) { return x * n + 1; }
    STEP(live_a, 3) STEP(live_b, 5) STEP(live_c, 7) STEP(live_d, 9) STEP(live_e, 11)
    STEP(live_f, 13) STEP(live_g, 15) STEP(live_chosen, 19) STEP(live_tls, 21)
    static int (*const live_table[])(int) = {live_a, live_b};
    KEEP int live_switch(int x) {
        switch (x) {
        case 0: return live_c(x); case 1: return live_d(x) + 2; case 2: return live_e(x) * 3;
        case 3: return live_f(x) - 4; case 4: return live_g(x) ^ 5; case 5: return x << 4;
        case 6: return live_c(x + 9) + 1; default: return 0;
        }
    }
    static int live_first[3] = {1, 2, 3}, live_second[40] = {4, 5}, live_third[3] = {6, 7};
    KEEP int live_anchored(int i) { return live_first[i]++ + live_second[i]++ + live_third[i]++; }
    const int spare_before[120] = {1};
    const int live_letters[26] = {11, 12, 13, 14};
    const int spare_after[120] = {3};
    KEEP int live_letter(long c) { return live_letters[c - 'a']; }
    int live_stack[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    KEEP int live_below(const int *end, int n) {
        __asm__ volatile("" : "+r"(end));
        return end[-n];
    }
    int spare_next[8] = {9};
    int live_level = 5;
    KEEP __attribute__((cold)) int live_rare(int x) { return printf("rare %d\n", x); }
    KEEP int live_split(int x) {
        if (x == 1) return live_rare(x) + live_rare(x + 1) * 3;
        return x + 1;
    }
    __thread int (*live_hook)(int) = live_tls;
    static int (*live_resolver(void))(int) {
        int (*volatile choice)(int) = live_chosen;
        return choice;
    }
    int live_indirect(int) __attribute__((ifunc("live_resolver")));
    KEEP int live_original(int x) { return x + 77; }
    int live_alias(int) __attribute__((weak, alias("live_original")));
    KEEP int live_goto(int x) {
        static const void *const live_labels[] = {&&one, &&two};
        goto *live_labels[x];
        one: return live_a(x); two: return live_b(x);
    }
    __attribute__((constructor)) static void live_start(void) { printf("start\n"); }
    __attribute__((destructor)) static void live_stop(void) { printf("stop\n"); }
    __attribute__((used, section("hooks"))) static int (*live_member)(int) = live_original;
    extern int (*__start_hooks[])(int);
    int live_falls(void);
    int main(int n, char **v) {
        for (int i = 0; i < 7 * n; ++i) printf("%d ", live_switch(i));
        printf("%d %d ", live_table[n](n), live_table[n - 1](n));
        printf("%d %d ", live_anchored(n), live_letter('a' + n));
        printf("%d %d ", live_below(live_stack + 8, n), live_level);
        printf("%d %d %d ", live_split(n), live_hook(n), live_indirect(n));
        printf("%d %d %d %d\n", live_alias(n), live_goto(n), __start_hooks[0](n), live_falls());
    }
"""
FALLS_THROUGH = """
    #if defined __arm__
        .syntax unified
    #define FIRST movs r0, #40
    #define SECOND adds r0, #2; bx lr
    #ifdef __thumb__
        .thumb
    #endif
    #elif defined __aarch64__
    #define FIRST mov w0, #40
    #define SECOND add w0, w0, #2; ret
    #elif defined __riscv
    #define FIRST li a0, 40
    #define SECOND addi a0, a0, 2; ret
    #else
    #define FIRST mov $40, %eax
    #define SECOND add $2, %eax; ret
    #endif
        .text
        .balign 4
        .globl live_falls
        .type live_falls, %function
        .type live_landing, %function
    live_falls: FIRST
        .size live_falls, . - live_falls
    live_landing: SECOND
        .size live_landing, . - live_landing
        .section .note.GNU-stack, "", %progbits
"""
# Linked on both sides of what is planted, to take the doubt that falls on live data's neighbours.
SPARE = """
    __attribute__((used)) static int spare[600] = {1};
    __attribute__((used)) static void *spare_pointers[300] = {spare};
"""
PLANTED = """
    __attribute__((noinline)) int dead_pointed_to(int x) { return x * 41; }
    int dead_data[50] = {2};
    int (*dead_table[4])(int) = {dead_pointed_to};
    int dead_pong(int);
    __attribute__((noinline)) int dead_ping(int x) { return x ? dead_pong(x - 1) * 3 : 1; }
    __attribute__((noinline)) int dead_pong(int x) { return dead_ping(x) + dead_data[x]; }
"""
EXCEPTIONS = r"""
    extern "C" int printf(const char *, ...);
    #define KEEP __attribute__((noinline))
    struct live_Base { virtual int live_code() const { return 1; } };
    struct live_Error : live_Base { int live_code() const override { return 2; } };
    struct live_OnlyCaught {};
    KEEP void live_cleanup() { printf("cleanup\n"); }
    KEEP void live_handler(int code) { printf("caught %d\n", code); }
    struct Guard { __attribute__((always_inline)) ~Guard() { live_cleanup(); } };
    KEEP void live_throw(int n) { if (n) throw live_Error(); }
    KEEP void live_middle(int n) { Guard guard; live_throw(n); }
    KEEP int dead_catcher(int n) { try { live_throw(n); } catch (int x) { return x; } return 0; }
    thread_local int lazy = printf("lazy\n");
    int main(int n, char **) {
        try { live_middle(n); }
        catch (live_OnlyCaught &) { return 1; }
        catch (live_Base &error) { live_handler(error.live_code() + lazy); }
    }
"""
# Each is a program of its own, so that a failure names its cause.
AWKWARD = {
    "end pointer in data": """
        int spare_low[8] = {1}, live_queue[8] = {9, 8, 7, 6, 5, 4, 3, 2}, spare_high[8] = {1};
        int *volatile live_end = live_queue + 8;
        int main(int n, char **v) { return live_end[-n] != 2; }""",
    "unaligned pointer": """
        static int live_call(int x) { return x - 1; }
        struct __attribute__((packed)) { char tag; int (*call)(int); } live_rows[] = {
            {1, live_call}, {2, 0}};
        int main(int n, char **v) { return live_rows[n - 1].call(n); }""",
    "far bias": """
        const long live_years[4] = {21, 22, 23, 24};
        __attribute__((noinline)) long live_year(long year) { return live_years[year - 2000]; }
        int main(int n, char **v) { return live_year(2000 + n) != 22; }""",
}
SOURCES = "hazards.c falls.S spare.c planted.c spare.c"
FIXED = "-fno-pie -no-pie"
PACKED = "-fPIE -pie -Wl,-z,pack-relative-relocs"
BUILDS = [(cpu, family, flags) for cpu in TARGETS for family, flags in [
    ("gcc", "-O0 -fPIE -pie"), ("gcc", f"-O2 {FIXED}"), ("gcc", "-Os -static"),
    ("gcc", "-O2 -fPIE -pie -Wl,--emit-relocs"),
    # GNU ld refuses the call to an ifunc that Clang makes for i386 under -fPIE.
    ("clang", "-O2 -fPIC -pie" if cpu == "i386" else "-O2 -fPIE -pie"),
    ("clang", f"-Os {FIXED}")]] + [
    ("x86-64", "gcc", f"-O2 {PACKED}"), ("i386", "gcc", f"-O2 {PACKED}"),
    ("x86-64", "gcc", f"-O2 {FIXED} -Wl,--emit-relocs"),
    ("x86-64", "clang", f"-O0 {PACKED} {LINKERS['lld']}"),
    ("x86-64", "gcc", f"-O2 -fPIE -pie {LINKERS['mold']}"),
    ("x86-64", "gcc", f"-O2 -static-pie {LINKERS['bfd']}")]


def check_dead(target, path):
    dead = dead_symbols(path)
    assert {name for name in dead if "live_" in name} == set()
    assert target.run(overwritten(path, dead)) == target.run(path)
    return dead


@pytest.fixture(scope="module")
def sources(new_project):
    return new_project({"hazards.c": HAZARDS, "falls.S": FALLS_THROUGH, "planted.c": PLANTED,
                        "spare.c": SPARE, "throws.cpp": EXCEPTIONS})


@pytest.mark.parametrize("cpu, family, flags", BUILDS)
def test_planted_code_is_dead_and_nothing_reachable_is(sources, cpu, family, flags):
    target = TARGETS[cpu]
    path = sources.build("app", f"{target.compiler(family)} {flags} -w {SOURCES}")
    assert check_dead(target, path) >= {"dead_pointed_to", "dead_data", "dead_table", "dead_ping",
                                        "dead_pong"}


@pytest.mark.parametrize("cpu, family, flags", [
    *((cpu, "gcc", "-O2 -fPIE -pie") for cpu in TARGETS),
    *((cpu, "clang", f"-Os {FIXED}") for cpu in TARGETS),
    ("x86-64", "gcc", "-O2 -static"), ("thumb", "gcc", "-O2 -static")])
def test_handlers_and_caught_types_live(sources, cpu, family, flags):
    target = TARGETS[cpu]
    path = sources.build("throws", f"{target.compiler(family, cxx=True)} {flags} throws.cpp")
    assert "_Z12dead_catcheri" in check_dead(target, path)


@pytest.mark.parametrize("cpu, family, flags", [
    ("x86-64", "gcc", "-fPIE -pie"), ("x86-64", "gcc", FIXED), ("i386", "clang", "-fPIE -pie"),
    ("aarch64", "gcc", FIXED), ("thumb", "gcc", FIXED), ("riscv", "clang", FIXED)])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_address(project, case, cpu, family, flags):
    project.write({"a.c": AWKWARD[case]})
    target = TARGETS[cpu]
    check_dead(target, project.build("app", f"{target.compiler(family)} -O2 {flags} a.c"))


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_retained_symbols_live(project, linker):
    project.write({"a.c": """
        __attribute__((used, retain)) const char live_stamp[] = "version 1";
        __attribute__((used, retain)) static void for_debugger(void) {}
        int main(void) {}"""})
    path = project.build("app", f"gcc {LINKERS[linker]} {GC} a.c")
    dead = check_dead(TARGETS["x86-64"], path)
    if linker == "lld":
        assert "for_debugger" not in dead
    else:
        # GNU ld drops the flag from .text, so nothing in the file tells. The finding must say so.
        [finding] = findings(path, "dead-code")
        assert "`retain`" in finding["remedy"]


@pytest.mark.parametrize("cpu", TARGETS)
def test_library_keeps_what_its_exports_reach(sources, cpu):
    target = TARGETS[cpu]
    sources.write({"exports.map": "{ global: enter; local: *; };",
                   "user.c": "int enter(int, char **); int main() { enter(1, 0); }"})
    library = sources.build("libhazards.so", f"{target.compiler()} -O2 -w -fPIC -shared "
                            "-Dmain=enter -Wl,--version-script=exports.map "
                            f"{SOURCES}")
    user = sources.build("user", f"{target.compiler()} user.c", library)
    dead, before = dead_symbols(library), target.run(user)
    assert {name for name in dead if "live_" in name} == set()
    assert dead >= {"dead_ping", "dead_pong", "dead_data"}
    run_tool("mv", overwritten(library, dead), library)
    assert target.run(user) == before


@pytest.mark.parametrize("seed, cpu", enumerate(TARGETS))
@pytest.mark.parametrize("family, flags", [("gcc", "-O1 -fPIE -pie"), ("clang", f"-O2 {FIXED}")])
def test_random_graph(project, seed, cpu, family, flags):
    edges = random_graph(f"{seed} {family}", 45)
    project.write({"a.c": graph_as_c(edges)})
    path = project.build("app", f"{TARGETS[cpu].compiler(family)} {flags} a.c")
    dead, live = check_dead(TARGETS[cpu], path), reachable(edges, "main")
    assert dead & live == set()
    # A table next to a live one may be meant by an end pointer, and keeps what it names.
    tables = [name for name in edges if name[0] == "t"]
    assert dead >= set(edges) - reachable({**edges, "": ["main", *tables]}, "")


def test_riscv_global_pointer_is_no_use_of_what_it_points_into(project):
    project.write({"a.c": "int dead_data[2000] = {1}, spare[200] = {1}; int main() {}"})
    assert "dead_data" in dead_symbols(project.build("app", "riscv64-linux-gnu-gcc a.c"))


def test_overwriting_a_live_function_is_noticed(sources):
    path = sources.build("control", "gcc -O2 -w hazards.c falls.S")
    with pytest.raises(AssertionError):
        run_tool(overwritten(path, {"live_landing"}))


def test_saving_is_that_of_a_real_rebuild(project):
    project.write({"a.c": "int main(void) {}\n" + "".join(
        f"int data{n}[20] = {{1}}; int f{n}(int x) {{ return data{n}[x] * {n}; }}\n"
        for n in range(80))})
    plain = project.build("plain", "gcc -O1 a.c")
    rebuilt = project.build("rebuilt", f"gcc -O1 {SPLIT} {GC} a.c")
    [finding] = findings(plain, "dead-code")
    assert finding["memory_bytes"] == pytest.approx(
        loaded_bytes(plain)[1] - loaded_bytes(rebuilt)[1], rel=0.08)
    assert finding["certainty"] == "estimate" and "recompiling" in finding["detail"]


@pytest.mark.parametrize("spoil, reason", [
    (lambda path: run_tool("strip", path), "symbol table"),
    (lambda path: run_tool("objcopy", "--only-keep-debug", path), "debug file"),
    (lambda path: patch(path, 18, (21).to_bytes(2, "little")), "cannot decode"),  # EM_PPC64
], ids=["stripped", "debug file", "other CPU"])
def test_claims_are_withheld_with_the_reason(project, spoil, reason):
    path = project.write({"a.c": PLANTED + "int main() {}"}).build("app", "gcc a.c")
    spoil(path)
    report = tare_json("waste", path, "--kind", "dead-code,dead-vtable", warns=None)
    assert report["findings"] == []
    assert any("Nothing is called dead" in note and reason in note for note in report["notes"])


def test_discarded_local_symbols_make_nothing_reachable_dead(sources):
    path = sources.build("nameless", f"gcc -O2 -w -Wl,--discard-all {SOURCES}")
    check_dead(TARGETS["x86-64"], path)
