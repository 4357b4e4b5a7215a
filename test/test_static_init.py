"""`static-init`: objects that a header has every unit construct at start-up."""
from collections import namedtuple

import pytest

from support import CXX_COMPILERS, by_name, findings, loaded_bytes, sizes, tare_json

UNITS = 6
NAMES = ["alpha", "beta", "gamma", "delta"]
# Like std::string in what it costs a unit, but quick to compile.
TEXT = """
    #pragma once
    struct Text {
      Text(const char *);
      ~Text();
      const char *start;
      long size, spare[2];
    };
"""
Rebuilt = namedtuple("Rebuilt", "project before after")


def definitions(prefix):
    return "".join(f'{prefix} Text {name}("the text of {name}");\n' for name in NAMES)


def build(project, output, command, header, extra="", units=UNITS):
    sources = {f"unit{unit}.cpp": '#include "names.h"\n'
               f"long use{unit}() {{ return {NAMES[unit % 4]}.size + {unit}; }}"
               for unit in range(units)}
    sources["main.cpp"] = """
        #include "text.h"
        Text::Text(const char *text) : start(text), size(1) {}
        Text::~Text() { *(volatile long *)&size = 0; }
        int main() {}
    """
    sources["once.cpp"] = f'#include "text.h"\n{extra}'
    project.write({**sources, "text.h": TEXT, "names.h": f'#include "text.h"\n{header}'})
    return project.build(output, command, *sources)


@pytest.fixture(scope="module", params=[f"{compiler} {flags}" for compiler in CXX_COMPILERS
                                        for flags in ("-O2", "-O0")])
def rebuilt(request, new_project):
    project, command = new_project({}), f"{request.param} -g"
    after = build(project, "after", command, f"extern const Text {', '.join(NAMES)};",
                  extra=definitions("extern const"))
    return Rebuilt(project, build(project, "before", command, definitions("const")), after)


def test_each_declaration_is_one_finding_with_its_header_line(rebuilt):
    found = by_name(findings(rebuilt.before, "static-init"))
    assert sorted(found) == sorted(NAMES)
    for name, finding in found.items():
        assert finding["source"] == {"file": str(rebuilt.project / "names.h"),
                                     "line": rebuilt.project.line_of("names.h", name)}
        assert (finding["count"], finding["certainty"]) == (UNITS, "estimate")
        assert finding["symbols"] == [f"_ZL{len(name)}{name}"] * UNITS


def test_remedy_is_not_inline(rebuilt):
    """GCC keeps a guarded initialiser for an inline variable in every unit, which is larger."""
    for finding in findings(rebuilt.before, "static-init"):
        assert "inline" not in finding["remedy"]
        assert "extern" in finding["remedy"] and "constexpr" in finding["remedy"]


def test_zeroed_bytes_are_kept_apart(rebuilt):
    for finding in findings(rebuilt.before, "static-init"):
        assert finding["zeroed_bytes"] == (UNITS - 1) * 32


def test_constructed_objects_are_not_also_duplicate_data(rebuilt):
    assert findings(rebuilt.before, "duplicate-data") == []


def test_prediction_is_near_what_extern_saves(rebuilt):
    """Alignment between functions and objects differs from build to build, hence the margin."""
    waste = tare_json("waste", rebuilt.before, "--kind", "static-init")
    real = loaded_bytes(rebuilt.before)[1] - loaded_bytes(rebuilt.after)[1]
    assert waste["memory_bytes"] == pytest.approx(real, rel=0.05)


def test_after_the_remedy_each_object_is_constructed_once(rebuilt):
    assert {finding["name"]: finding["count"]
            for finding in findings(rebuilt.after, "static-init")} == dict.fromkeys(NAMES, 1)


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_large_zeroed_object_saves_memory_but_not_file(project, compiler):
    header = "struct Big : Text { using Text::Text; char room[100000]; };\n"
    path = build(project, "app", f"{compiler} -O2", header + 'static Big alpha("a"), beta("b");',
                 units=2)
    file_bytes, memory_bytes = sizes(by_name(findings(path, "static-init"))["alpha"])
    assert file_bytes < 1000 and 100032 < memory_bytes < 101032


def test_gcc_repeats_the_initialiser_of_an_inline_variable(project):
    path = build(project, "app", "g++ -std=c++17 -O2 -g", definitions("inline const"), units=3)
    found = by_name(findings(path, "static-init"))
    assert {name: finding["count"] for name, finding in found.items()} == dict.fromkeys(NAMES, 3)
    assert all(finding["zeroed_bytes"] == 0 for finding in found.values())


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_constants_and_function_statics_are_not_constructed_at_start_up(project, compiler):
    project.write({"a.cpp": """
        int next();
        struct Point { int x; constexpr Point(int value) : x(value) {} };
        Point origin(3);
        int input = 4;
        int derived = next() + input;
        int lazy() { static int cached = next(); return cached; }
    """})
    path = project.build("a.so", f"{compiler} -O2 -shared -fPIC a.cpp")
    assert [finding["name"] for finding in findings(path, "static-init")] == ["derived"]


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_real_strings_in_a_header(project, compiler):
    """The one test that pays for parsing <string>, whose constructor is inlined at length."""
    def program(output, header, extra):
        sources = {f"unit{unit}.cpp": '#include "names.h"\n'
                   f"long use{unit}() {{ return {NAMES[unit]}.size(); }}" for unit in range(3)}
        sources["unit0.cpp"] += f"\n{extra}\nint main() {{}}"
        project.write({**sources, "names.h": f"#include <string>\n{header}"})
        return project.build(output, f"{compiler} -std=c++11 -O2", *sources)

    strings = "".join(f'const std::string {name} = "the rather long text of {name}";\n'
                      for name in NAMES)
    before = program("before", strings, "")
    after = program("after", f"extern const std::string {', '.join(NAMES)};", strings)
    waste = tare_json("waste", before, "--kind", "static-init")
    assert {finding["name"].partition("[")[0]: finding["count"]
            for finding in waste["findings"]} == dict.fromkeys(NAMES, 3)
    real = loaded_bytes(before)[1] - loaded_bytes(after)[1]
    assert waste["memory_bytes"] == pytest.approx(real, rel=0.05)
