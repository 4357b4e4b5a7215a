"""`record` leaves out the probes of real configure tools, and keeps what only has their names."""
import os

import pytest

from recorded import BUILD, PROGRAM, compiled, record, steps
from support import Project

CMAKE_PROJECT = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
PROBE = "int main(void) { return 0; }\n"

# The files of a project, and the script that configures and builds it.
CONFIGURED_BUILDS = {
    "Autoconf": ({"configure.ac": "AC_INIT([app], [1])\nAC_PROG_CC\nAC_CHECK_SIZEOF([long])\n"
                                  "AC_CHECK_FUNCS([puts])\nAC_OUTPUT\n"},
                 "autoconf; ./configure; gcc main.c scale.c"),
    "CMake": ({"probe.c": PROBE, "CMakeLists.txt": CMAKE_PROJECT + """
                  include(CheckIPOSupported)
                  check_ipo_supported()
                  include(CheckTypeSize)
                  check_type_size(long LONG_SIZE)
                  find_package(OpenMP)
                  try_compile(RESULT ${CMAKE_BINARY_DIR}/try ${CMAKE_SOURCE_DIR}/probe.c
                              COPY_FILE ${CMAKE_BINARY_DIR}/copy)
                  add_executable(app main.c scale.c)"""},
              "cmake -G Ninja -B build; ninja -C build"),
    "Meson": ({"meson.build": "project('app', 'c')\nmeson.get_compiler('c').sizeof('long')\n"
                              "executable('app', 'main.c', 'scale.c')\n"},
              "CC=gcc meson setup build; ninja -C build"),
    "SCons": ({"SConstruct": """
                  environment = Environment()
                  for directory in '#/.sconf_temp', '#/checks':
                      context = Configure(environment, conf_dir=directory)
                      context.CheckFunc('puts')
                      context.CheckTypeSize('long')
                      context.Finish()
                  environment.Program('app', ['main.c', 'scale.c'])"""}, "scons"),
    # The files that `waf configure --confcache` leaves.
    "Waf": ({"build/.conf_check_0a1b/test.c": PROBE, "build/config.log": ""},
            "(cd build/.conf_check_0a1b; mkdir testbuild; cd testbuild; gcc -c ../test.c;"
            f"gcc test.o -o testprog); {BUILD}"),
    "shell": ({"probe.c": PROBE}, f"""
                  gcc probe.c -o /dev/null; gcc -xc /dev/null -shared -o empty.so
                  mkdir .tmp_1; gcc -c probe.c -o .tmp_1/tmp.o; rm -r .tmp_1
                  output=$(mktemp); gcc probe.c -o $output; rm $output
                  cp probe.c try.c; gcc -c try.c; ar rc try.a try.o; gcc try.a -o try; rm try*
                  {BUILD}"""),
}


def get_linked_names(project):
    return sorted(os.path.basename(step["output"]) for step in steps(project, "link"))


@pytest.mark.parametrize("tool", CONFIGURED_BUILDS)
def test_probes_are_left_out(project, tool):
    files, script = CONFIGURED_BUILDS[tool]
    assert "recorded 2 compiles and 1 link" in record(project.write({**PROGRAM, **files}), script)
    assert compiled(project) == ["main.c", "scale.c"]


def test_cmake_targets_with_the_names_of_probes(project):
    names = ["2048", "CMakeTmp", "FindOpenMP", "conftest"]
    project.write({"conftest.c": PROBE, "CMakeLists.txt": CMAKE_PROJECT + "".join(
        f"add_executable({name} conftest.c)\n" for name in names)})
    record(project, "cmake -G Ninja -B build; ninja -C build")
    assert get_linked_names(project) == names
    assert compiled(project) == ["conftest.c"] * len(names)


@pytest.mark.parametrize("directory", ["conftest", "meson-private", "CMakeFiles/3.25.1",
                                       ".sconf_temp", ".conf_check_0a/testbuild"])
def test_a_project_below_the_name_of_a_probe_directory(tmp_path, directory):
    project = Project(tmp_path / directory / "project").write(
        {"conftest.c": PROGRAM["main.c"], "conftest_util.c": PROGRAM["scale.c"]})
    record(project, "gcc -c conftest.c conftest_util.c; gcc *.o -o conftest; rm *.o")
    assert compiled(project) == ["conftest.c", "conftest_util.c"]
    assert get_linked_names(project) == ["conftest"]


@pytest.mark.parametrize("script", [
    "mkdir tmp; gcc -c one.c -o tmp/one.o; gcc tmp/one.o -o tmp/app; mv tmp/app .; rm -r tmp",
    "output=$(mktemp); gcc -c one.c -o $output; mv $output one.o",
    "gcc one.c -o app; objcopy -O binary app app.bin; rm app",
    "mkdir tmp; cp one.c tmp; gcc tmp/one.c -o app; rm -r tmp",
], ids=["moved program", "moved object", "converted program", "generated source"])
def test_moved_and_deleted_files_are_no_probes(project, script):
    record(project.write({"one.c": PROBE}), script)
    assert compiled(project) == ["one.c"]
