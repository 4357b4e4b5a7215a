"""`tare flags`: what a file records of its build, what it only shows, and what it cannot tell."""
import pytest

from recorded import record
from support import LINKERS, by_name, run_tare, tare_error, tare_json

ODD = ["odd0.c", "odd1.c", "odd2.c"]
USUAL = [f"usual{index}.c" for index in range(4)]
SOURCES = {
    "main.c": """
        #include <stdio.h>
        int main(int x, char **v) { char text[64]; fgets(text, x, stdin); return printf(text, v); }
    """,
    "shape.cpp": """
        struct Shape { virtual int area(); };
        int Shape::area() { return 1; }
        Shape shape;
    """,
    **{name: f"int {name[:-2]}(int x) {{ return x / 7; }}" for name in ODD + USUAL},
}


@pytest.fixture(scope="module")
def sources(new_project):
    return new_project(SOURCES)


def facts(path, *args):
    found = by_name(tare_json("flags", path, *args)["facts"])
    for fact in found.values():
        if fact["certainty"] == "unknown":
            assert fact["value"] is None and fact["hint"], fact
        else:
            assert fact["certainty"] in ("recorded", "inferred"), fact
            assert fact["value"] and fact["evidence"], fact
    return found


def assert_facts(found, certainty, expected):
    assert {name: (found[name]["value"], found[name]["certainty"]) for name in expected} == {
        name: (value, certainty) for name, value in expected.items()}


def test_recorded_and_inferred_facts(sources):
    app = sources.build("app", "gcc -g -Os -std=c11 -ffunction-sections -fstack-protector-strong "
                        "-D_FORTIFY_SOURCE=2 -Wl,--gc-sections,-z,now,-z,pack-relative-relocs "
                        "-fno-inline main.c")
    found = facts(app)
    assert found["compiler"]["value"].startswith("GCC 12.")
    assert_facts(found, "recorded", {
        "optimisation": "-Os", "standard": "c11", "lto": "off", "function-sections": "on",
        "data-sections": "off", "stack-protector": "strong", "relro": "full", "pie": "on",
        "packed-relocations": "on", "options": "-fno-inline", "debug-info": "embedded",
        "stripped": "no", "linkage": "dynamic executable"})
    assert_facts(found, "inferred", {"linker": "GNU ld", "gc-sections": "on", "fortify": "on"})
    assert tare_json("flags", app)["libraries"] == ["libc.so.6"]


@pytest.mark.parametrize("compiler", ["g++", "clang++-19 -grecord-command-line"])
@pytest.mark.parametrize("options, expected", [
    ("-O3 -O0 -Os -std=c++11 -std=gnu++2a -fno-rtti -frtti -fexceptions -fno-exceptions",
     {"optimisation": "-Os", "standard": "c++20", "rtti": "on", "exceptions": "off"}),
    ("-O2 -O -flto -fno-lto -fstack-protector-all -fno-stack-protector -frtti -fno-rtti "
     "-fno-function-sections -ffunction-sections -fdata-sections -fno-data-sections",
     {"optimisation": "-O1", "lto": "off", "stack-protector": "off", "rtti": "off",
      "function-sections": "on", "data-sections": "off"}),
    ("-fstack-protector-all -fstack-protector -fvisibility=default -fvisibility=hidden",
     {"optimisation": "-O0", "stack-protector": "basic", "options": "-fvisibility=hidden"}),
], ids=["levels", "switches", "values"])
def test_the_last_option_wins(sources, compiler, options, expected):
    assert_facts(facts(sources.build("shape.o", f"{compiler} -g {options} -c shape.cpp")),
                 "recorded", expected)


@pytest.fixture(scope="module")
def mixed(sources):
    objects = sources.compile("gcc -g -O0", ODD) + sources.compile("gcc -g -O2", USUAL)
    sources.run("ar rcs lib.a", *objects)
    sources.build("lib.so", "gcc -shared", *objects)
    return sources


@pytest.mark.parametrize("name", ["lib.so", "lib.a"])
def test_odd_units_out(mixed, name):
    level = facts(mixed / name)["optimisation"]
    [other] = level["others"]
    assert (level["value"], level["unit_count"], level["units"]) == ("-O2", 4, USUAL)
    assert (other["value"], other["unit_count"], other["units"]) == ("-O0", 3, ODD)
    for output in ("text", "markdown", "csv"):
        text = run_tare("flags", mixed / name, "--format", output).stdout
        assert "-O2" in text and "-O0" in text
    assert "odd0.c" in run_tare("flags", mixed / name).stdout


@pytest.mark.parametrize("name", ["odd0.o", "lib.a"])
def test_what_is_not_linked_has_no_link_facts(mixed, name):
    known = {name for name, fact in facts(mixed / name).items() if fact["value"]}
    assert not known & {"linker", "gc-sections", "relro", "pie"}


@pytest.mark.parametrize("command, evidence", [
    ("gcc -frecord-gcc-switches", ".GCC.command.line"),
    ("clang-19 -frecord-gcc-switches", ".GCC.command.line"),
    ("clang-19 -g -frecord-gcc-switches", ".GCC.command.line"),
    ("clang-19 -g -grecord-command-line", "DW_AT_producer")])
def test_options_recorded_on_request(sources, command, evidence):
    found = facts(sources.build("app", f"{command} -O3 -fdata-sections main.c"))
    assert_facts(found, "recorded", {"optimisation": "-O3", "data-sections": "on"})
    assert found["optimisation"]["evidence"] == evidence


def test_a_command_line_belongs_to_its_own_unit(project):
    # One name ends in the other, and the third unit recorded nothing.
    project.write({f"{name}.c": f"int {name}(int x) {{ return x / 7; }}"
                   for name in ("stdio", "io", "silent")})
    project.compile("clang-19 -g -frecord-command-line -O3", ["stdio.c"])
    project.compile("clang-19 -g -frecord-command-line -O1", ["io.c"])
    project.compile("clang-19 -g -O0", ["silent.c"])
    for objects, expected in [("stdio.o io.o", {"stdio.c": "-O3", "io.c": "-O1"}),
                              ("stdio.o silent.o", {"stdio.c": "-O3", "silent.c": "-O0"})]:
        level = facts(project.build("lib.so", f"clang-19 -shared {objects}"))["optimisation"]
        assert {unit: variant["value"] for variant in [level, *level["others"]]
                for unit in variant["units"]} == expected


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_what_is_inferred_of_clang_includes_the_truth(sources, level):
    found = facts(sources.build("clang.so", f"clang-19 -g {level} -shared", *ODD))
    assert found["compiler"]["value"].startswith("Clang 19.")
    assert found["optimisation"]["certainty"] == "inferred"
    levels = found["optimisation"]["value"].split(" or ")
    assert level in levels and ("-O0" in levels) == (level == "-O0")
    assert "record-command-line" in found["options"]["hint"]


def test_stripped_file_and_its_debug_file(sources):
    sources.build("full", "gcc -g -O2 main.c")
    sources.run("objcopy --only-keep-debug full elsewhere.debug")
    found = facts(sources.build("bare", "strip full"))
    assert_facts(found, "recorded", {"stripped": "yes", "debug-info": "none", "pie": "on"})
    assert_facts(found, "unknown", {"optimisation": None, "standard": None, "lto": None})
    assert "-g" in found["optimisation"]["hint"]

    sources.run("objcopy --add-gnu-debuglink=elsewhere.debug bare linked")
    for args in ([sources / "linked"],
                 [sources / "bare", "--debug-file", sources / "elsewhere.debug"]):
        assert_facts(facts(*args), "recorded", {"optimisation": "-O2", "stripped": "yes"})


def test_without_comments_the_linker_is_not_guessed(sources):
    sources.build("full", f"gcc {LINKERS['lld']} main.c")
    assert facts(sources / "full")["linker"]["value"].startswith("lld 19.")
    found = facts(sources.build("bare", "strip -R .comment full"))
    assert_facts(found, "unknown", {"linker": None, "compiler": None})


def test_cross_compiled_object(sources):
    found = facts(sources.build("arm.o", "arm-none-eabi-gcc -g -mcpu=cortex-m4 -c odd0.c"))
    assert "32-bit" in found["cpu"]["value"]
    assert "-mcpu=cortex-m4" in found["cpu-options"]["value"]


def test_a_file_that_is_no_binary_is_refused_by_name(sources):
    assert "main.c" in tare_error("flags", sources / "main.c")


def test_a_recorded_unit_without_code_has_its_compilers_defaults_too(project):
    record(project.write(SOURCES | {"empty.c": ""}),
           "gcc -g -O2 -c main.c odd0.c && gcc -g -O1 -c empty.c && gcc *.o -o app")
    found = facts(project / "app")
    assert (found["cpu-options"]["unit_count"], found["cpu-options"]["others"]) == (3, [])
    assert [other["units"] for other in found["optimisation"]["others"]] == [["empty.c"]]


@pytest.mark.parametrize("mapping", ["", "-ffile-prefix-map=$PWD=/elsewhere"])
def test_recorded_units_of_one_file_name_keep_their_own_options(project, mapping):
    record(project.write(SOURCES | {"a/util.c": SOURCES["odd0.c"], "b/util.c": SOURCES["odd1.c"]}),
           f"gcc -g -O0 {mapping} -c a/util.c -o a.o && gcc -g -O2 {mapping} -c b/util.c main.c\n"
           "gcc a.o util.o main.o -o app")
    level = facts(project / "app")["optimisation"]
    assert (level["value"], sorted(level["units"])) == ("-O2", ["b/util.c", "main.c"])
    assert [(other["value"], other["units"]) for other in level["others"]] == [
        ("-O0", ["a/util.c"])]


def test_help_offers_html_only_where_it_works_and_errors_point_to_the_commands_help():
    assert "html" in run_tare("diff", "--help").stdout
    assert "html" not in run_tare("flags", "--help").stdout
    assert "'tare flags --help'" in tare_error("flags", "--by", "unit")
