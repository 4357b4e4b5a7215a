"""`tare fix` among several targets, libraries, and kinds of build."""
import os

import pytest

from fixing import (NUMBERS, PATCH, PRINTF, STRICT, TABLE, fix, fix_error, program, reason,
                    remedies, run_fix, table_users)
from recorded import LEAP, behaviour, record
from support import run_tare

HEADER = {"table.h": f"static const int table[] = {TABLE};\n"}
SIMPLE = table_users() | HEADER
BUILD = program("g++", "-std=c++17 -O2", "main.cpp", "other.cpp")


@pytest.mark.parametrize("script", [
    program("g++", "-std=c++17 -O0 -flto", "main.cpp", "other.cpp"),
    program("g++", "-std=c++17 -O2", "main.cpp", "other.cpp", link="-s"),
    BUILD + "strip app",
    BUILD + "rm main.o other.o",
    program("g++", "-std=c++17 -O2 -g", "main.cpp", "other.cpp"),
    program("clang++-19", "-std=c++17 -O2 -g", "main.cpp", "other.cpp"),
    f"g++ {STRICT} -std=c++17 -O2 main.cpp other.cpp -o app",
    "g++ -std=c++17 -O2 -c other.cpp && ar rcs libo.a other.o\n"
    + program("g++", "-std=c++17 -O2", "main.cpp", link="libo.a"),
], ids=["lto", "linked stripped", "stripped later", "objects removed", "debug", "clang debug",
        "one call", "own archive"])
def test_kinds_of_build(project, script):
    report = fix(project.write(SIMPLE), script)
    assert remedies(report) == {"table": "inline"}
    assert report["before"]["loaded_bytes"] - report["after"]["loaded_bytes"] >= 256 - 32


@pytest.mark.parametrize("search", ["g++ -I{}/inc", "g++ -I {}/link", "g++ -iquote inc/../inc",
                                    "CPATH={}/inc g++"])
def test_ways_to_find_a_header(project, search):
    project.write(table_users() | {"inc/table.h": HEADER["table.h"]})
    os.symlink("inc", project / "link")
    report = fix(project, program(search.format(project.root), "-O2", "main.cpp", "other.cpp"))
    assert report["files"] == ["inc/table.h"]


def test_a_cmake_build_in_another_folder(project):
    project.write({"my src/" + name: text for name, text in SIMPLE.items()} | {
        "my src/CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.16)
            project(app CXX)
            set(CMAKE_CXX_STANDARD 11)
            add_executable(app main.cpp other.cpp)
        """})
    project.run("git init -q")
    project.run("cmake -S 'my src' -B build -G Ninja -DCMAKE_BUILD_TYPE=Release")
    run_tare("record", "--", "ninja", cwd=project / "build")
    before = behaviour(project, "build/app")
    report = run_fix(project, target="build/app", folder="build")
    assert remedies(report) == {"table": "extern"}
    project.run("git -C", project / "build" / report["patch_base"], "apply",
                project / "build" / PATCH)
    project.run("ninja -C build")
    assert behaviour(project, "build/app") == before
    assert (project / "build/app").stat().st_size == report["after"]["file_bytes"]


TOOL = {"tool.cpp": f'#include "table.h"\n{PRINTF}'
                    'int main(int at, char **) { printf("%d", table[at + 2]); }\n'}


def test_the_definition_goes_where_every_user_links_it(project):
    script = (program("g++", "-std=c++11 -O2", "main.cpp", "other.cpp")
              + "g++ -std=c++11 -O2 tool.cpp other.o -o tool")
    report = fix(project.write(SIMPLE | TOOL), script, programs=["./app", "./tool"])
    assert report["fixed"]["table"]["detail"] == "extern, defined in other.cpp"


def test_another_target_in_an_older_standard_that_shares_no_source(project):
    report = fix(project.write(SIMPLE | TOOL), BUILD + "g++ -std=c++11 -O2 tool.cpp -o tool")
    assert "C++14 or older" in reason(report, "table")
    assert "linked by all its users" in reason(report, "table")


def test_another_target_compares_the_address(project):
    project.write(SIMPLE | {
        "get.cpp": '#include "table.h"\nconst int *get() { return table; }',
        "tool.cpp": '#include "table.h"\nconst int *get();\nint main() { return get() == table; }'})
    report = fix(project, BUILD + "g++ -std=c++17 tool.cpp get.cpp -o tool")
    assert "compared at tool.cpp:3" in reason(report, "table")


def test_another_target_would_not_build(project):
    project.write({"table.h": "static int twice(int n) { return 2 * n; }\n"
                              f"static const int table[] = {TABLE};\n",
                   "main.c": '#include "table.h"\n#include <stdio.h>\nint other(int);\n'
                             'int main(void) { printf("%d", twice(table[other(1)])); }',
                   "other.c": '#include "table.h"\nint other(int n) { return twice(table[n]); }',
                   "tool.c": '#define inline !\n#include "table.h"\nint main(void) { return 0; }'})
    report = fix(project, program("gcc", "", "main.c", "other.c") + "gcc tool.c -o tool")
    assert remedies(report) == {"table": "extern"}
    assert "tool would not build" in reason(report, "twice")


LIBRARY = {
    "api.h": f"#include <string>\nconst std::string title = \"{NUMBERS}\";\n"
             f"const int table[] = {TABLE};\nint one(int), two(int);\n",
    "one.cpp": '#include "api.h"\nint one(int at) { return table[at] + title[at]; }\n',
    "two.cpp": '#include "api.h"\nint two(int at) { return table[at] * title[at]; }\n',
    "main.cpp": f"{PRINTF}int one(int), two(int);\n"
                'int main() { printf("%d", one(1) + two(3)); }\n',
}


@pytest.mark.parametrize("target, make", [("libk.so", "g++ -shared one.o two.o -o libk.so"),
                                          ("libk.a", "ar rcs libk.a one.o two.o")])
def test_a_library_keeps_its_types_unless_its_header_is_private(project, target, make):
    script = (f"g++ {STRICT} -std=c++17 -O1 -fPIC -c one.cpp two.cpp main.cpp\n{make}\n"
              f"g++ main.o ./{target} -o app")
    report = fix(project.write(LIBRARY), script, target=target)
    assert report["fixed"]["table"]["detail"] == "inline, hidden"
    assert "outside the library" in reason(report, "title")
    [gain] = report["gain_if_private"]
    assert gain["header"] == "api.h" and gain["estimated_bytes"] > 0
    private = run_fix(project, "--private", "*.h", target=target)
    assert remedies(private) == {"title": "constexpr"} and private["gain_if_private"] == []


def test_extern_in_a_shared_library_is_hidden(project):
    project.write(table_users(suffix="c") | HEADER | {
        "more.c": '#include "table.h"\nint more(int at) { return table[at]; }\n',
        "main.c": '#include <stdio.h>\nint other(int);\n'
                  'int main(void) { printf("%d", other(1)); }'})
    script = (f"gcc {STRICT} -O2 -fPIC -c other.c more.c\ngcc -shared other.o more.o -o libk.so\n"
              "gcc main.c ./libk.so -o app")
    assert "outside the library" in reason(fix(project, script, target="libk.so"), "table")
    assert "--private table.h" in run_tare("fix", "libk.so", cwd=project.root).stdout
    assert "--private" in fix_error(project, "libk.so", "--private", "tabel.h", status=2)
    report = fix(project, script, "--private", "table.h", target="libk.so", libraries=["libk.so"])
    assert report["fixed"]["table"]["detail"].startswith("extern, hidden")


def test_a_system_header_is_never_edited(project):
    project.write(table_users() | {"vendor/table.h": HEADER["table.h"]})
    report = fix(project, program("g++", "-O2 -isystem vendor", "main.cpp", "other.cpp"))
    assert report["fixed"] == report["skipped"] == {}


@pytest.mark.parametrize("use, is_fixed", [('(folder + "x").size()', True),
                                           ("strlen(folder.c_str())", False)])
def test_a_string_in_each_branch_of_an_if_still_builds_in_the_other(project, use, is_fixed):
    project.write({
        "k.h": '#include <string.h>\n#include <string>\n#ifdef LOCAL\n'
               f'const std::string folder = "";\n#else\nconst std::string folder = "{NUMBERS}";\n'
               "#endif\n",
        "other.cpp": '#include "k.h"\n',
        "main.cpp": f'#include "k.h"\n{PRINTF}int main() {{ printf("%zu", {use}); }}\n'})
    report = fix(project, program("g++", "-std=c++14 -O1", "main.cpp", "other.cpp"))
    assert "folder" in report["fixed"] if is_fixed else "k.h:4" in reason(report, "folder")
    project.run("g++ -std=c++14 -DLOCAL -fsyntax-only main.cpp")


# GCC looks at the first only once it has an instance, and only GCC has the second.
@pytest.mark.parametrize("body, use, is_read", [
    ("size = other.size;", "", True),
    ("(void)__builtin_has_attribute(int, packed);", "", True),
    ("(void)__builtin_has_attribute(int, packed);", "void f(Text<int> &a) { a.copy(a); }", False),
], ids=["ill-formed", "only for gcc", "with an instance"])
def test_a_template_that_clang_rejects_matters_only_if_used(project, body, use, is_read):
    project.write(SIMPLE | {
        "vendor/text.h": "template <class T> struct Text {\n  const unsigned size;\n"
                         f"  void copy(const Text &other) {{ {body} }}\n}};\n",
        "other.cpp": f'#include <text.h>\n{use}\n' + SIMPLE["other.cpp"]})
    report = fix(project, program("g++", "-O2 -isystem vendor", "main.cpp", "other.cpp"))
    assert "table" in report["fixed"] if is_read else "Clang cannot" in reason(report, "table")


@pytest.mark.parametrize("files, pointer", [
    ({"table.h.in": "@TABLE@"}, "made from table.h.in"),
    ({"Makefile": "all:\ntable.h: make_table.py\n\t./make_table.py > $@\n"}, "Makefile:2 makes it"),
    ({"table.h": "// Generated by tables.py; do not edit.\n" + HEADER["table.h"]}, "tables.py"),
])
def test_a_generated_header_is_reported_with_its_generator(project, files, pointer):
    report = fix(project.write(SIMPLE | files), BUILD)
    assert "generator" in reason(report, "table") and pointer in reason(report, "table")
    assert report["skipped"]["table"]["wasted_bytes"] == 256


@pytest.mark.parametrize("name, old, new", [("table.h", "{1,", "{2,"), ("other.cpp", "7", "8")])
def test_a_stale_recording_is_refused(project, name, old, new):
    record(project.write(SIMPLE), BUILD)
    project.write({name: (project / name).read_text().replace(old, new)})
    assert "stale" in fix_error(project, "app", status=3)


def test_the_test_runs_on_the_patched_target(project):
    record(project.write(SIMPLE), BUILD)
    original = (project / "app").read_bytes()
    assert not run_fix(project)["tested"]
    assert run_fix(project, "--test", 'test "$(./app)" = "4 81"')["tested"]
    copies = 'test "$(./app)" = "4 81" && test $(nm app | grep -c table) = 2'
    assert "the patch" in fix_error(project, "--apply", "--test", copies, status=1)
    assert (project / "app").read_bytes() == original


def test_a_test_that_proves_nothing_keeps_the_patch_from_being_applied(project):
    record(project.write(SIMPLE), BUILD)
    report = run_fix(project, "--apply", "--test", "true", status=1)
    assert report["fixed"] and not report["tested"] and not report["applied"]
    assert (project / "table.h").read_text() == HEADER["table.h"]


def test_the_text_report_and_the_default_patch(project):
    record(project.write(SIMPLE), BUILD)
    text = run_tare("fix", "--time-limit", LEAP, cwd=project.root).stdout
    assert "table.h:1" in text and "git apply .tare/fix.patch" in text
    project.run("git apply --check .tare/fix.patch")


def test_bad_usage(project):
    assert "record" in fix_error(project.write(SIMPLE), status=2)
    record(project, BUILD)
    assert "one target" in fix_error(project, "app", "app", status=2)
    for source in "table.h", "main.cpp", "app":
        run_tare("fix", "-o", source, cwd=project.root, status=2)
    assert (project / "table.h").read_text() == HEADER["table.h"]
