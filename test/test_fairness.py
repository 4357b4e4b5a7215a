"""Whether a comparison is fair: no alarm for a change of source, and --vary excuses no more."""
import random

import pytest

from support import LLD, read_sections, run_tare, tare_json

SECTIONS = "-ffunction-sections -fdata-sections"
GC = "-Wl,--gc-sections"
HARDENED = "-fstack-protector-strong -D_FORTIFY_SOURCE=2"
# Compiler options, and linker options.
SETUPS = {
    "gcc": (f"gcc -O2 -g {HARDENED}", ""),
    "gcc-shared-gc": (f"gcc -Os -g -fPIC {SECTIONS} {HARDENED}", f"-shared {GC}"),
    "gcc-bare": (f"gcc -O2 {SECTIONS} {HARDENED}", f"{GC} -fuse-ld=gold"),
    "gcc-lto-shared": (f"gcc -O2 -g -flto -fPIC {HARDENED}", "-shared"),
    "clang": (f"clang-19 -O2 -g {HARDENED}", ""),
    "clang-shared-gc": (f"clang-19 -Os -g -fPIC {SECTIONS} {HARDENED}", f"-shared {GC}"),
    "clang-lto-bare": (f"clang-19 -O2 -flto -fPIC {HARDENED}", f"-shared {LLD}"),
}
KEPT = "__attribute__((noinline))"
HIDDEN = '__attribute__((visibility("hidden")))'
MAIN = "int one(int), two(int); int main(int x, char **v) { return one(x) + two(x) + !v; }"
PRELUDE = "int rand(void); long write(int, const void *, unsigned long);\n"
BUFFER = "char text[64] = {x}; write(1, text, x);"
CXX = 'extern "C" int rand(); struct Lock { ~Lock() { rand(); } };\n'
TRY = "try { x += rand(); } catch (...) { x = 0; }"
CLASS = """
    struct Shape { virtual int area(int); virtual ~Shape(); };
    int Shape::area(int x) { return x * x; }
    Shape::~Shape() {}
    Shape *shape = new Shape;
"""


def functions(seed, count, attributes=KEPT):
    numbers = random.Random(seed)
    return "".join(
        f"{attributes} int {seed}{index}(int x) {{ return "
        + " ^ ".join(f"x / {numbers.randrange(3, 99)}" for _ in range(numbers.randrange(1, 4)))
        + "; }\n" for index in range(count))


def unit(first="", second="", more="", prelude=PRELUDE, linkage=""):
    return (f"{prelude}{functions('step', 3)}{more}\n"
            f"{linkage}{KEPT} int one(int x) {{ {first} return step0(x) + step1(rand()); }}\n"
            f"{linkage}{KEPT} int two(int x) {{ {second} return step2(x) + rand(); }}\n")


def c(*args, **options):
    return {"main.c": MAIN, "work.c": unit(*args, **options)}


def cxx(*args, **options):
    return {"main.c": MAIN, "work.cpp": unit(*args, prelude=CXX, linkage='extern "C" ', **options)}


EDITS = {
    "functions": (c(), c("x += new0(x) + new1(x);", more=functions("new", 9))),
    "cold-functions": (c(), c(more=functions("rare", 4, "__attribute__((cold))"))),
    "first-buffer": (c(), c(BUFFER)),
    "first-two-buffers": (c(), c(BUFFER, BUFFER)),
    "first-printf": (c(), c('printf("%d", x);', prelude="#include <stdio.h>\n" + PRELUDE)),
    "dead-code": (c(), {**c(), "dead.c": functions("dead", 3, HIDDEN)}),
    "renamed-unit": (c(), {"main.c": MAIN, "renamed.c": unit()}),
    "first-cxx-unit": (c(), {**c(), "shape.cpp": CLASS}),
    "first-try": (cxx(), cxx(TRY)),
    "first-two-destructors": (cxx(), cxx("Lock lock;", "Lock lock;")),
    "first-class": (cxx(), cxx(more=CLASS)),
}


@pytest.fixture(scope="module")
def build(new_project):
    """Links {name: text}. Nothing is compiled or linked twice."""
    project = new_project({})
    made = {}

    def make(key, command, *inputs):
        if key not in made:
            made[key] = project.build(f"made{len(made)}.o", command, *inputs)
        return made[key]

    def link(files, options, link_options=""):
        project.write(files)
        objects = [make((options, name, text), f"{options} -c", name)
                   for name, text in files.items()]
        libraries = "-lstdc++" if any(name.endswith(".cpp") for name in files) else ""
        return make((link_options, *objects), options, *objects, *link_options.split(),
                    *libraries.split())
    return link


def mismatches(old, new, *args):
    report = tare_json("diff", old, new, "--by", "kind", *args)
    assert report["comparable"] == (not report["mismatches"])
    return [(found["what"], found["old"], found["new"], found["evidence"])
            for found in report["mismatches"]]


def caught(old, new, *args):
    return {found[0] for found in mismatches(old, new, *args)}


def assert_fair(old, new):
    """Both ways round, so that each addition is also a removal."""
    assert mismatches(old, new) == []
    assert mismatches(new, old) == []


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("setup", SETUPS)
def test_a_change_of_source_is_fair(build, setup, edit):
    assert_fair(*(build(files, *SETUPS[setup]) for files in EDITS[edit]))


@pytest.mark.parametrize("setup", ["gcc", "clang"])
def test_a_new_library_is_fair(build, setup):
    options = SETUPS[setup][0]
    assert_fair(build(c(), options), build(c("double cos(double); x *= cos(x);"), options, "-lm"))


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("place", ["header", "option"])
def test_the_value_of_a_macro_is_fair(project, compiler, place):
    source = '#include "config.h"\n' + unit("x /= SCALE;", "x %= SCALE;")
    for value in (1, 77):
        project.write({"work.c": source,
                       "config.h": f"#define SCALE {value}\n" if place == "header" else "\n"})
        define = f"-DSCALE={value}" if place == "option" else ""
        project.build(f"lib{value}", f"{compiler} -O2 -g -shared -fPIC {define} work.c")
    assert_fair(project / "lib1", project / "lib77")


def test_a_first_buffer_of_known_size_is_no_change_of_fortify(build):
    # At level 1 the plain snprintf is called where the size of the buffer is unknown.
    common = '#include <stdio.h>\nchar *out, known[9];' + PRELUDE
    call = 'snprintf(out, x, "%d", x);'
    assert_fair(*(build(c(call, second, prelude=common), "gcc -O2 -g -D_FORTIFY_SOURCE=1")
                  for second in ("", call.replace("out", "known"))))


@pytest.mark.parametrize("compiler", [
    "gcc -g", "gcc -frecord-gcc-switches", "gcc -g -flto", "clang-19 -g",
    "clang-19 -g -grecord-command-line", "clang-19 -frecord-command-line"])
def test_folders_paths_seeds_and_warnings_are_fair(new_project, compiler):
    old, new = new_project(c()), new_project({f"src/{name}": text for name, text in c().items()})
    noise = (f"-Wall -Wno-unused -pedantic -pipe -frandom-seed=7 -I include -isystem other -MD "
             f"-fdiagnostics-color=always -fmessage-length=0 -ffile-prefix-map={new.root}=/build")
    assert_fair(old.build("app", f"{compiler} -O2 -frandom-seed=1 main.c work.c"),
                new.build("other", f"{compiler} -O2 {noise} src/work.c src/main.c"))


@pytest.mark.parametrize("kind", ["", "-shared", "-rdynamic"])
def test_classic_mistake(build, kind):
    classes = "".join(
        f"struct {HIDDEN} Dead{index} {{ virtual int get(int); virtual int set(int); }};\n"
        f"int Dead{index}::get(int x) {{ return x / {index + 3} + rand(); }}\n"
        f"int Dead{index}::set(int x) {{ return x % {index + 5} + rand(); }}\n"
        for index in range(24))
    files, options = cxx(more=classes), f"-O2 -g -fPIC {SECTIONS}"
    old = build(files, f"gcc-11 {options}", f"{kind} {GC}")
    new = build(files, f"gcc-12 {options}", kind)
    mended = build(files, f"gcc-12 {options}", f"{kind} {GC}")

    result = run_tare("diff", old, new, "--vary", "compiler", "--check", status=1)
    assert "gc-sections" in result.stderr and "compiler" not in result.stderr
    assert result.stdout.index("gc-sections") < result.stdout.index("Dead")
    [mismatch] = tare_json("diff", old, new, "--vary", "compiler")["mismatches"]
    assert (mismatch["what"], mismatch["old"], mismatch["new"]) == ("gc-sections", "on", "off")
    # Sections are summed, since page padding hides a third of the saving in the file's size.
    with_gc, without = (sum(section.size for section in read_sections(path)
                            if section.type != "NOBITS") for path in (mended, new))
    assert mismatch["explains_bytes"] == pytest.approx(without - with_gc, rel=0.1)
    run_tare("diff", old, mended, "--vary", "compiler", "--check")


@pytest.mark.parametrize("clang", ["clang-19", "clang-19 -grecord-command-line"])
@pytest.mark.parametrize("files", [c(BUFFER), cxx(TRY, more=CLASS)], ids=["c", "cxx"])
def test_varying_the_compiler_covers_its_defaults_only(build, clang, files):
    old, new = build(files, "gcc -g -O2"), build(files, f"{clang} -g -O2")
    assert caught(old, new) == {"compiler"}
    assert mismatches(old, new, "--vary", "compiler") == []
    assert caught(build(files, "gcc -g -O0"), new, "--vary", "compiler") == {"optimisation"}


FORTIFIED = "-D_FORTIFY_SOURCE=2"


@pytest.mark.parametrize("old, new, vary, expected", [
    ("gcc -O2", "gcc -O0", "compiler", {"optimisation"}),
    ("gcc -O2", "gcc-11 -O2 -std=c11", "compiler", {"standard"}),
    ("gcc -O2", "gcc-11 -O2 -fno-inline", "compiler", {"options"}),
    ("gcc -O2 -march=haswell", "clang-19 -O2 -grecord-command-line", "compiler", {"target"}),
    ("gcc -O2", "gcc -O2 -fuse-ld=gold", "linker", set()),
    ("gcc -O2", f"gcc -O2 -fuse-ld=gold {GC}", "linker", {"gc-sections"}),
    ("gcc -O2", "gcc -O2 -flto", "lto", set()),
    ("gcc -O2", "gcc -Os -flto", "lto", {"optimisation"}),
    ("gcc -O2", "gcc -Os -flto", "lto,optimisation", set()),
    # glibc fortifies nothing at -O0, but it does at -Os.
    (f"gcc -O2 {FORTIFIED}", f"gcc -O0 {FORTIFIED}", "optimisation", set()),
    (f"gcc -O2 {FORTIFIED}", "gcc -Os", "optimisation", {"hardening"}),
    ("gcc -O2", "gcc -O2 -s", "stripped", set()),
    ("gcc -O2", "gcc -O2 -fno-pie -no-pie", "pie", set()),
])
def test_vary_covers_what_follows_and_nothing_else(build, old, new, vary, expected):
    files = c('printf("%d", x);', prelude="#include <stdio.h>\n" + PRELUDE)
    assert caught(build(files, f"{old} -g"), build(files, f"{new} -g"), "--vary", vary) == expected


def test_one_unit_at_another_level_is_caught(project):
    project.write(c()).compile("gcc -g -O2", ["main.c"])
    old, new = (project.build(level, f"gcc -g -{level} main.o work.c") for level in ("O2", "O0"))
    [(what, before, after, evidence)] = mismatches(old, new)
    assert (what, before, after) == ("optimisation", "-O2", "-O0") and "work.c" in evidence


def test_renaming_every_unit_hides_nothing(build):
    renamed = {"start.c": MAIN, "renamed.c": unit()}
    assert caught(build(c(), "gcc -g -O2"), build(renamed, "gcc -g -O0")) == {"optimisation"}


def test_unknown_is_listed_and_fails_no_check(build):
    report = tare_json("diff", build(c(), "gcc -O2 -s"), build(c(), "gcc -O1 -s"), "--check")
    assert report["mismatches"] == [] and "optimisation" in report["unknown"]
    assert "To know: compile with `-g`" in run_tare(
        "diff", build(c(), "gcc -O2 -s"), build(c(), "gcc -O1 -s")).stdout


def test_stripping_accounts_for_the_debug_info_that_goes_with_it(build):
    old, new = build(c(), "gcc -O2 -g3"), build(c(), "gcc -O2 -g3", "-s")
    [mismatch] = tare_json("diff", old, new)["mismatches"]
    assert mismatch["what"] == "stripped"
    assert mismatch["explains_bytes"] == pytest.approx(new.stat().st_size - old.stat().st_size,
                                                       rel=0.05)
