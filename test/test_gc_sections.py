"""`dead-code` from objects and archives, against what the linkers say that they remove."""
import re
import subprocess

import pytest

from graphs import (GC, RECOMPILE, RELINK, SPLIT, TARGETS, dead_symbols, graph_as_c, random_graph,
                    reachable)
from support import ENVIRONMENT, LLD, by_name, findings, loaded_bytes, tare_json

START = "void run(void); void _start(void) { run(); }\n"


def removed_by(project, linker, words):
    result = subprocess.run([linker, "--gc-sections", "--print-gc-sections", "-o", "out", *words],
                            cwd=project.root, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return sorted(re.findall(r"removing unused section (\S+):\((.*)\)", result.stdout) + [
        (file, name) for name, file
        in re.findall(r"removing unused section '(.*)' in file '(.*)'", result.stderr)])


def dead_findings(project, words):
    return by_name(tare_json("waste", "--kind", "dead-code", *words, cwd=project.root)["findings"])


def check(project, inputs, options="", link_options="", linker="ld.lld-19"):
    """Returns the names of the removed sections, on which tare and the linker must agree."""
    found = dead_findings(project, f"{inputs} {options}".split())
    # GNU ld does not mention empty sections.
    predicted = sorted((each["input"], each["name"])
                       for each in found.get(RELINK, {}).get("sections", [])
                       if each["bytes"] or linker != "ld.bfd")
    assert predicted == removed_by(project, linker, f"{link_options} {inputs}".split())
    assert {name for finding in found.values() for name in finding["symbols"]
            if name.startswith("live_")} == set()
    return {name for _, name in predicted}


def objects(project, files, compiler="gcc", flags=""):
    project.write(files).compile(f"{compiler} -O1 -fno-inline -fPIC {SPLIT} {flags}", list(files))
    return project


@pytest.mark.parametrize("cpu", TARGETS)
@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_comdat_groups_and_exception_tables(project, cpu, family):
    shared = """
        void may_throw();
        template <int N> int twice(int x) {
            static int calls;
            try { may_throw(); } catch (long) { return N; }
            return x * N + ++calls;
        }
        struct Shape { virtual int area() { return twice<4>(1); } };
    """
    objects(project, {
        "a.cpp": shared + """
            int other(); Shape *volatile shape;
            int unused() { try { return twice<2>(1) + twice<3>(1); } catch (int) { return 0; } }
            extern "C" void _start() { other(); }""",
        "b.cpp": shared + """
            int other() { return twice<2>(5); }
            Shape *make() { return new Shape; }"""}, TARGETS[cpu].compiler(family, cxx=True))
    # As a library without exports, it needs no C++ runtime to link.
    project.write({"hide.map": "{ local: *; };"})
    removed = check(project, "a.o b.o", link_options="-shared -e _start --version-script=hide.map")
    assert ".text._Z4makev" in removed and ".text._Z5twiceILi2EEii" not in removed


@pytest.mark.parametrize("order", ["a.o b.o", "b.o a.o"])
def test_weak_symbols_and_aliases(project, order):
    objects(project, {
        "a.c": START + """
            #define WEAK __attribute__((weak))
            void only_for_default(void) {}
            WEAK void hook(void) { only_for_default(); }
            WEAK int both_weak(void) { return 1; }
            WEAK void missing(void);
            void live_fallback(void) {}
            WEAK __attribute__((alias("live_fallback"))) void first(void), second(void);
            void replaced(void) {}
            WEAK __attribute__((alias("replaced"))) void third(void);
            void run(void) { hook(); both_weak(); first(); second(); third(); missing(); }""",
        "b.c": """
            void live_helper(void) {} void hook(void) {} void third(void) {}
            void first(void) { live_helper(); }
            __attribute__((weak)) int both_weak(void) { return 2; }"""})
    assert check(project, order) >= {".text.only_for_default", ".text.replaced", ".text.both_weak"}


@pytest.fixture(scope="module")
def archives(new_project):
    project = objects(new_project({}), {
        "main.c": START + """
            void pick(void), for_dead_code(void); __attribute__((weak)) void optional(void);
            void run(void) { pick(); optional(); }
            void unused(void) { for_dead_code(); }""",
        "one.c": "void back(void); void pick(void) { back(); } void spare_one(void) {}",
        "two.c": "__attribute__((weak)) void pick(void) {} void spare_two(void) {}",
        "back.c": "void back(void) {} void spare_back(void) {}",
        "optional.c": "void optional(void) {} void spare_optional(void) {}",
        "pulled.c": """void for_dead_code(void) {} void registered(void) {}
            __attribute__((constructor)) static void enrol(void) { registered(); }""",
        "hidden.c": '__attribute__((visibility("hidden"))) void hidden(void) {} int shown = 1;',
        "shared.c": "void spare_back(void); void pick(void) { spare_back(); }"})
    project.run("ar rcs libone.a back.o one.o optional.o pulled.o hidden.o")
    project.run("ar rcs libtwo.a two.o")
    project.build("libshared.so", "gcc -shared -nostdlib shared.o")
    return project


@pytest.mark.parametrize("inputs, options, link_options", [
    ("main.o libone.a libtwo.a", "", ""),
    ("main.o libtwo.a libone.a", "", ""),
    ("libtwo.a libone.a main.o", "", ""),
    ("main.o libshared.so libone.a", "", ""),
    ("main.o libone.a libshared.so", "", ""),
    ("libone.a libshared.so main.o", "", ""),
    ("libshared.so libone.a main.o", "", ""),
    ("main.o libone.a", "--keep spare_optional --keep unused", "-u spare_optional -u unused"),
    ("main.o libone.a hidden.o", "--export-dynamic", "-pie --export-dynamic"),
    ("main.o libone.a libtwo.a", "--whole-archive", "--whole-archive"),
    ("libone.a", "--whole-archive --export-dynamic", "-shared --whole-archive"),
    ("libone.a", "--keep pick", "-e pick"),
])
def test_archives_and_libraries(archives, inputs, options, link_options):
    assert check(archives, inputs, options, link_options)


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_sections_that_the_linker_keeps_unasked(project, compiler):
    objects(project, {"a.c": START + """
        #define IN(name) __attribute__((used, section(name))) static void (*const
        void run(void) {}
        void live_pre(void) {} void live_old(void) {} void live_held(void) {} void loose(void) {}
        __attribute__((constructor(200))) static void live_early(void) { live_pre(); }
        __attribute__((destructor)) static void live_late(void) { live_pre(); }
        IN(".preinit_array") pre)(void) = live_pre;
        IN(".ctors") old)(void) = live_old;
        IN(".data.loose") unkept)(void) = loose;
        __attribute__((used, retain)) static void live_retained(void) { live_held(); }
        __thread int unused_local = 1; __thread int unused_zero;
    """}, compiler, "-O0")
    assert check(project, "a.o") >= {".text.loose", ".data.loose"}


def test_section_named_like_a_vector_table_is_no_root_in_a_hosted_program(project):
    objects(project, {"a.c": START + """
        void run(void) {} int unused = 1;
        __attribute__((section(".vectorised"))) int sum(int x) { return x + 1; }"""})
    check(project, "a.o")


def test_start_stop_sets(project):
    objects(project, {
        "a.c": START + """
            extern void (*__start_used[])(void);
            void run(void) { __start_used[0](); }""",
        "b.c": """
            void live_member(void) {} void stray(void) {}
            __attribute__((section("used"))) void (*live_entry)(void) = live_member;
            __attribute__((section("unnamed"))) void (*other)(void) = stray;"""})
    assert check(project, "a.o b.o", linker="ld.bfd") == {"unnamed", ".text.stray"}


def test_common_symbols(project):
    objects(project, {"a.c": START + "int live_count, spare; void run(void) { ++live_count; }",
                      "b.c": "int live_count; void unused(void) {}"}, flags="-fcommon")
    assert "live_count" not in dead_symbols(project / "a.o", project / "b.o")


@pytest.mark.parametrize("seed, cpu", enumerate(TARGETS))
def test_random_graph_is_exact(project, seed, cpu):
    edges = random_graph(seed, 40)
    objects(project, {"a.c": graph_as_c(edges)}, TARGETS[cpu].compiler(), "-O0")
    assert dead_symbols(project / "a.o") & set(edges) == set(edges) - reachable(edges, "main")


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_two_figures_are_those_of_a_relink_and_a_rebuild(project, compiler):
    def filler(stem):
        return "".join(f"int {stem}_data{n}[16] = {{1}};\n"
                       f"int {stem}{n}(int x) {{ return {stem}_data{n}[x] * {n + 2}; }}\n"
                       for n in range(40))

    project.write({"a.c": filler("mixed") + "int main(int n, char **v) { return mixed0(n); }",
                   "b.c": filler("apart")})
    project.compile(f"{compiler} -O0", ["a.c", "b.c"])
    found = dead_findings(project, ["a.o", "b.o"])
    # Without the index of unwind entries and the RELRO padding, which only a link adds.
    link = f"{LLD} -Wl,--no-eh-frame-hdr,-z,norelro"
    plain, relinked, rebuilt = (loaded_bytes(project.build("app", command))[1] for command in (
        f"gcc {link} a.o b.o", f"gcc {link} {GC} a.o b.o",
        f"{compiler} -O0 {link} {GC} {SPLIT} a.c b.c"))
    assert found[RELINK]["memory_bytes"] == pytest.approx(plain - relinked, rel=0.03)
    assert found[RECOMPILE]["memory_bytes"] == pytest.approx(relinked - rebuilt, rel=0.03)
    assert (found[RELINK]["count"], found[RECOMPILE]["count"]) == (80, 78)
    assert (found[RELINK]["certainty"], found[RECOMPILE]["certainty"]) == ("exact", "estimate")


@pytest.mark.parametrize("cpu", TARGETS)
def test_folded_offsets_and_anchors_keep_the_variable_meant(project, cpu):
    project.write({"a.c": """
        static int live_a[30] = {1}, live_b[30] = {2}, live_c[30] = {3};
        int unused(int x) { return x * 3; }
        int main(int n, char **v) {
            return live_a[(long)v - 40]++ + live_b[(long)v - 40]++ + live_c[(long)v - 40]++;
        }"""}).compile(f"{TARGETS[cpu].compiler()} -O2 -fno-pie", ["a.c"])
    assert dead_symbols(project / "a.o") == {"unused"}


def test_objects_without_code_yet_get_no_claim(project):
    project.write({"a.c": "void used(void) {} void run(void); int main() { run(); }",
                   "b.c": "void used(void); void run(void) { used(); }"})
    project.compile(f"gcc {SPLIT}", ["a.c"])
    project.compile("gcc -flto", ["b.c"])
    assert findings(project / "a.o", "dead-code", project / "b.o", warns=None) == []
