"""The Make, CMake and Meson lines that shrink prints, pasted into projects that are then moved."""
import re
import shlex
import shutil
from collections import namedtuple

import pytest

from recorded import LEAP, record
from support import Project, run_tare

SOURCES = {
    "main.c": """
        #include <stdio.h>
        int scale(int), add(int), negate(int), delay(int);
        int main(int argc, char **argv) {
          printf("%d\\n", delay(negate(add(scale(argc + 5)))));
          return !argv;
        }
    """,
    "delay.c": "int delay(int x) { for (int i = 0; i < 100; ++i) {} return x; }\n",
    "negate.c": "int negate(int x) { return -x; } int unused_1(int x) { return x * 3; }\n",
    "lib/scale.c": "int scale(int x) { return x * 7; } int unused_2(int x) { return x * x; }\n",
    "lib/add.c": "int add(int x) { return x + 1; } int unused_3(int x) { return x * 9; }\n",
}
EXPECTED_OUTPUT = "-43\n"

# SNIPPET marks where to paste. DELAY_OPTIONS stands for the line that gives delay.c its own -O0.
MAKEFILE = """
    CFLAGS := -O2
    DELAY_OPTIONS
    SNIPPET
    app: main.o delay.o negate.o lib/scale.o lib/add.o
    \t$(CC) $(LDFLAGS) $^ -o $@
"""
CMAKE_FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(demo C)
        add_subdirectory(lib)
        add_subdirectory(tool)
        SNIPPET
    """,
    "lib/CMakeLists.txt": """
        add_library(core OBJECT scale.c)
        add_library(arithmetic STATIC add.c)
        set_target_properties(arithmetic PROPERTIES OUTPUT_NAME renamed)
    """,
    "tool/CMakeLists.txt": """
        add_library(entry OBJECT ../main.c ../delay.c ../negate.c)
        DELAY_OPTIONS
        add_executable(front_end)
        target_link_libraries(front_end PRIVATE entry core arithmetic)
        set_target_properties(front_end PROPERTIES OUTPUT_NAME app)
    """,
}
MESON_BUILD = """
    project('demo', 'c')
    size_link_flags = []
    SNIPPET
    core = static_library('core', 'lib/scale.c', 'lib/add.c', c_args: [])
    slow = static_library('slow', 'delay.c', DELAY_OPTIONS)
    executable('app', 'main.c', 'negate.c', link_with: [core, slow], c_args: [],
               link_args: size_link_flags)
"""

BuildSystem = namedtuple("BuildSystem", "title files delay_options command target")


def get_cmake_system(generator):
    return BuildSystem(
        "CMake", CMAKE_FILES,
        "set_source_files_properties(../delay.c PROPERTIES COMPILE_OPTIONS -O0)",
        f"cmake -B build -G '{generator}' -DCMAKE_BUILD_TYPE=Release; cmake --build build -v",
        "build/tool/app")


BUILD_SYSTEMS = {
    "make": BuildSystem("Make", {"Makefile": MAKEFILE}, "delay.o: CFLAGS += -O0", "make -B", "app"),
    "cmake-ninja": get_cmake_system("Ninja"),
    "cmake-make": get_cmake_system("Unix Makefiles"),
    "meson": BuildSystem("Meson", {"meson.build": MESON_BUILD}, "c_args: ['-O0']",
                         "CC=gcc meson setup build --buildtype=release; ninja -v -C build",
                         "build/app"),
}


def write_build_files(project, system, delay_options):
    project.write({name: text.replace("DELAY_OPTIONS", delay_options)
                   .replace("SNIPPET", "# SNIPPET") for name, text in system.files.items()})


def extract_listing(report, title):
    return re.search(rf"^# {title}.*\n((?:.+\n)+)", report, re.M)[1]


def paste_snippet(project, system, snippet):
    path = project / next(iter(system.files))
    text = path.read_text().replace("# SNIPPET", snippet)
    # Meson's flags for single targets come as instructions.
    for target, arguments in re.findall(r"^# Give ('\w+') `(.*)`", snippet, re.M):
        text = re.sub(rf"(\({target},.*)c_args: \[\]", rf"\1{arguments}", text)
    path.write_text(text)


def rebuild_with_snippet(tmp_path, system, delay_options, output="small"):
    """Shrinks, pastes, moves and rebuilds a project. Returns the snippet and the build's log."""
    project = Project(tmp_path / "original").write(SOURCES)
    write_build_files(project, system, delay_options)
    record(project, system.command)
    report = run_tare("shrink", system.target, "-o", output, "--time-limit", LEAP,
                      cwd=project.root).stdout
    snippet = extract_listing(report, system.title)
    assert ".ld" in snippet and str(tmp_path) not in snippet
    paste_snippet(project, system, snippet)

    shutil.rmtree(project / "build", ignore_errors=True)
    moved = Project(project.root.rename(tmp_path / "moved project"))
    log = moved.run("sh -ec", system.command)
    moved.run("sh -ec", extract_listing(report, "After the link"))
    assert moved.run(f"./{system.target}") == EXPECTED_OUTPUT
    assert (moved / system.target).stat().st_size == (moved / output).stat().st_size
    return snippet, log


def get_compile_command(log, source):
    [line] = [line for line in log.splitlines() if " -c " in line and source in line]
    return shlex.split(line)


@pytest.mark.parametrize("name", BUILD_SYSTEMS)
def test_snippet_gives_the_reported_size_in_a_moved_project(tmp_path, name):
    snippet, _ = rebuild_with_snippet(tmp_path, BUILD_SYSTEMS[name], "")
    if name.startswith("cmake"):
        assert re.findall(r"target_compile_options\((\w+)", snippet) == [
            "arithmetic", "core", "entry"]
        assert "target_link_options(front_end " in snippet


@pytest.mark.parametrize("name", ["make", "cmake-ninja", "meson"])
def test_generated_file_may_have_a_comma_and_a_space_in_its_name(tmp_path, name):
    rebuild_with_snippet(tmp_path, BUILD_SYSTEMS[name], "", output="small, stripped")


@pytest.mark.parametrize("name", ["make", "cmake-ninja", "meson"])
def test_generated_file_may_have_shell_syntax_and_control_characters_in_its_name(tmp_path, name):
    rebuild_with_snippet(tmp_path, BUILD_SYSTEMS[name], "", output="it's #1 \x1b\u202e")


@pytest.mark.parametrize("name", BUILD_SYSTEMS)
def test_unit_with_its_own_level_receives_no_flags(tmp_path, name):
    system = BUILD_SYSTEMS[name]
    snippet, log = rebuild_with_snippet(tmp_path, system, system.delay_options)
    assert not {"-Os", "-flto"} & set(get_compile_command(log, "delay.c"))
    for source in "main.c", "negate.c", "scale.c", "add.c":
        assert "-Os" in get_compile_command(log, source)
        assert source not in snippet
