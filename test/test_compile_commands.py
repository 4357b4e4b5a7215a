"""Compilation databases of Ninja, CMake, Meson and Bear, for `fix --check` and `merge`."""
import json

import pytest

from merging import merge, merge_error, run_merged
from support import tare_json

SOURCES = {
    "include/table.h": "static const int table[64] = {1, 2, 3};\n",
    "a.c": '#include "table.h"\nint get_entry(int index) { return table[index]; }\n',
    "main.c": """
        #include <stdio.h>
        #include "table.h"
        int get_entry(int);
        int main(int count, char **words) { printf("%d", get_entry(count) + table[count + 1]); }
    """,
}
CMAKE_PROJECT = """
    cmake_minimum_required(VERSION 3.16)
    project(app C)
    add_library(entries STATIC a.c)
    add_executable(app main.c)
    target_link_libraries(app entries)
    add_custom_command(OUTPUT a.gz COMMAND gzip -c ${CMAKE_SOURCE_DIR}/a.c > a.gz DEPENDS a.c)
    add_custom_target(compressed DEPENDS a.gz)
"""
INCLUDE = "include_directories(include)\n"
SHARED_LIBRARY = "add_library(shared_entries SHARED a.c)\n"
EXPORT = "-B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
DATABASE = "build/compile_commands.json"
COMPDB = f"ninja -C build -t compdb -x > {DATABASE}"
NINJA = f"cmake -G Ninja -B build; {COMPDB}"
RESPONSE_FILES = "set(CMAKE_NINJA_FORCE_RESPONSE_FILE ON)\n"
CPATH = "CPATH=${CMAKE_SOURCE_DIR}/include"


def set_launcher(launcher):
    return f"set_target_properties(app entries PROPERTIES C_COMPILER_LAUNCHER \"{launcher}\")\n"


# Lines for CMakeLists.txt, and the script that writes the database.
GENERATORS = {
    "CMake with Make": (INCLUDE, f"cmake {EXPORT}"),
    "static and shared": (INCLUDE + SHARED_LIBRARY, f"cmake -G Ninja {EXPORT}"),
    "precompiled header": (INCLUDE + "target_precompile_headers(app PRIVATE <stdio.h>)",
                           f"CC=clang-19 cmake -G Ninja {EXPORT}"),
    "Ninja": (INCLUDE + set_launcher("ccache"), NINJA),
    "response files": (INCLUDE + RESPONSE_FILES, NINJA),
    "env": (set_launcher(f"env;-u;UNUSED;{CPATH};nice"), NINJA),
    "cmake -E env": (set_launcher(f"cmake;-E;env;{CPATH};--unset=UNUSED"), NINJA),
    "co-compile": (set_launcher(f"env;{CPATH}")
                   + "set_target_properties(app entries PROPERTIES C_CPPCHECK true)", NINJA),
    "Meson": ("", "meson setup build"),
    "Meson's Ninja file": ("", f"meson setup build; {COMPDB}"),
    "handwritten Ninja": ("", f"mkdir build; ninja -t compdb > {DATABASE}"),
    "Bear": ("", f"mkdir build; bear --output {DATABASE} -- "
                 "clang-19 -fno-integrated-cc1 -Iinclude main.c a.c -o app -lm"),
}


def write_database(project, cmake_lines, script):
    project.write({
        **SOURCES, "CMakeLists.txt": CMAKE_PROJECT + cmake_lines,
        "meson.build": "project('app', 'c')\n"
                       "executable('app', 'main.c', 'a.c', include_directories: 'include')\n",
        "build.ninja": "rule link\n  command = : && (cd /; true) && cd include && "
                       "CPATH=.:$$CPATH cc ../main.c ../a.c -o ../$out 2>&1 | tee log.c && :\n"
                       "build app: link main.c a.c\nbuild all: phony app\n",
    }).run("sh -ec", script)


def count_table_copies(project):
    [finding] = tare_json("fix", "--check", DATABASE, cwd=project.root, status=1,
                          warns=None)["findings"]
    return finding["copies"]


@pytest.mark.parametrize("generator", GENERATORS)
def test_generated_databases(project, generator):
    write_database(project, *GENERATORS[generator])
    assert count_table_copies(project) == 2
    report = merge(project, DATABASE)
    assert sorted(report["units"]) == ["a.c", "main.c"]
    assert run_merged(project, report) == "5"


def test_a_missing_response_file_is_named(project):
    write_database(project, INCLUDE + RESPONSE_FILES, NINJA.replace(" -x", ""))
    message = merge_error(project, DATABASE, status=2)
    assert "a.c.o.rsp" in message and "ninja -t compdb -x" in message


def test_several_configurations_are_told_apart(project):
    write_database(project, INCLUDE, f"cmake -G 'Ninja Multi-Config' {EXPORT}")
    assert count_table_copies(project) == 2
    message = merge_error(project, DATABASE)
    for expected in "a.c is listed twice", "Debug/a.c.o (with", "-O3 -DNDEBUG", "tare record":
        assert expected in message


def write_entries(project, commands):
    project.write({DATABASE: json.dumps([
        {"directory": str(project.root), "file": command.split()[-1], "command": command}
        for command in commands])})


def test_one_source_with_different_macros(project):
    project.write({"value.c": "int NAME(void) { return VALUE; }\n", "main.c": """
        #include <stdio.h>
        int one(void), two(void);
        int main(void) { printf("%d %d", one(), two()); }
    """})
    commands = ["cc -c main.c", "cc -DNAME=one -DVALUE=1 -c value.c"]
    write_entries(project, [*commands, "cc -DNAME=one -DVALUE=2 -c value.c"])
    message = merge_error(project, DATABASE)
    assert "value.c is listed twice" in message and "(with -DVALUE=2)" in message
    write_entries(project, [*commands, "cc -DNAME=two -DVALUE=2 -c value.c"])
    assert run_merged(project, merge(project, DATABASE)) == "1 2"


def test_quotes_mean_what_they_mean_to_a_shell(project):
    project.write({"main.c": '#include <stdio.h>\nint main(void) { printf("%s", A B C); }\n'})
    command = r'''cc '-DA="a\tb;"' -DB="\"c\n&& \$d\"" -DC=\"e\ f\" main.c'''
    write_entries(project, [command])
    assert run_merged(project, merge(project, DATABASE)) == project.run("sh -ec",
                                                                        f"{command}; ./a.out")
