"""A moved or copied project never reads or writes its old location."""
import shutil

import pytest

from fixing import TABLE, table_users
from recorded import LEAP, record, shrink, shrink_error, tree
from support import Project, run_tare

SOURCES = {f"src/{name}": text for name, text in {
    **table_users(suffix="c"), "table.h": f"static const int table[] = {TABLE};\n"}.items()}
BUILD_FILES = {
    "build/Makefile": "VPATH = $(SOURCE)\napp: main.o other.o\n\t$(CC) $^ -o $@\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                      "add_executable(app src/main.c src/other.c)\n",
    "meson.build": "project('app', 'c')\nexecutable('app', 'src/main.c', 'src/other.c')\n"}


@pytest.fixture
def original(tmp_path):
    return Project(tmp_path / "old/project").write(SOURCES | BUILD_FILES)


def copy_project(original, path):
    return Project(shutil.copytree(original.root, path, symlinks=True))


def apply_fix(project, status=0):
    return run_tare("fix", "app", "--apply", "--time-limit", LEAP, cwd=project / "build",
                    status=status).stderr


def is_patched(project):
    return "extern" in (project / "src/table.h").read_text()


@pytest.mark.parametrize("record_directory, script", [
    ("build", "make SOURCE=../src"),
    ("build", 'make SOURCE="${PWD%/*}/src"'),
    (".", 'make -C build SOURCE="$PWD/src"'),
    ("..", 'make -C project/build SOURCE="$PWD/project/src"'),
    ("build", 'ln -s project ../../link; make SOURCE="${PWD%/*/*}/link/src"'),
], ids=["relative", "absolute", "in the root", "above the root", "through a link"])
@pytest.mark.parametrize("is_moved", [False, True], ids=["copied", "moved"])
def test_only_the_new_location_is_used(original, record_directory, script, is_moved):
    record(Project(original / record_directory), script)
    copy = copy_project(original, original / "../copy of it")
    if is_moved:
        shutil.rmtree(original.root)
    else:
        original.write({"src/other.c": "#error the old location\n"})
    before = tree(original)
    assert shrink(Project(copy / "build"), "app")["unit_count"] == 2
    apply_fix(copy)
    assert is_patched(copy) and tree(original) == before
    assert original.root.exists() != is_moved


def test_sources_that_stay_behind_are_still_found(original):
    record(Project(original / "build"), 'make SOURCE="${PWD%/*}/src"')
    moved = Project(shutil.move(original / "build", original / "../elsewhere"))
    assert shrink(moved)["unit_count"] == 2


def test_an_installed_copy_of_the_target_is_not_a_copied_project(original):
    record(original, "make -C build SOURCE=../src; install -D build/app bin/app")
    assert shrink(original, "bin/app")["unit_count"] == 2


@pytest.mark.parametrize("configure_command, build_command, culprit", [
    ("cmake -B build", "make", "CMakeCache.txt"),
    ("meson setup build", "ninja", "meson-info.json"),
    ('sed -i "1i SOURCE = $PWD/src" build/Makefile', "make", "Makefile")],
    ids=["CMake", "Meson", "Make"])
def test_build_files_that_point_to_the_old_location(original, tmp_path, configure_command,
                                                    build_command, culprit):
    original.run("sh -c", configure_command)
    record(Project(original / "build"), build_command)
    copy = copy_project(original, tmp_path / "copy")
    before = tree(original)
    message = apply_fix(copy, status=3)
    assert f"{culprit} still points to {original.root}" in message
    assert tree(original) == before and not is_patched(copy)


def test_recording_again_does_not_hide_the_old_location(original, tmp_path):
    original.run("sed -i", f"1i SOURCE = {original.root}/src", "build/Makefile")
    record(Project(original / "build"), "make")
    copy = copy_project(original, tmp_path / "copy")
    record(Project(copy / "build"), "make -B")
    assert str(original.root) in apply_fix(copy, status=3) and not is_patched(original)
    copy.run("sed -i", "1c SOURCE = ../src", "build/Makefile")
    record(Project(copy / "build"), "make -B")
    apply_fix(copy)
    assert is_patched(copy) and not is_patched(original)


def test_a_symbolic_link_into_the_old_location(original, tmp_path):
    record(original, 'ln -s "$PWD/src" current; make -C build SOURCE=../current')
    copy = copy_project(original, tmp_path / "copy")
    assert f"still points to {original.root}/src" in apply_fix(copy, status=3)
    assert not is_patched(original)


def test_a_generated_include_of_the_old_location(original, tmp_path):
    record(original, """
        mv src/table.h src/real.h; echo "#include \\"$PWD/src/real.h\\"" >src/table.h
        make -C build SOURCE=../src""")
    before = tree(original)
    assert "table.h still points to" in apply_fix(copy_project(original, tmp_path / "copy"), 3)
    assert tree(original) == before


@pytest.mark.parametrize("command", ["fix --check db.json", "merge db.json -o merged.c"])
def test_a_compilation_database_of_the_old_location(original, tmp_path, command):
    record(original, "make -C build SOURCE=../src", "--compile-commands", "db.json")
    copy = copy_project(original, tmp_path / "copy")
    result = run_tare(*command.split(), cwd=copy.root, status=3)
    assert f"db.json still points to {original.root}" in result.stderr


def test_identical_archive_members_belong_to_the_nearest_sources(original):
    twin = copy_project(original, original / "../twin")
    record(Project(original / ".."), """for name in project twin; do (cd $name/build
        gcc -c ../src/*.c; ar rc libapp.a *.o; gcc libapp.a -o app); done""")
    apply_fix(original)
    assert is_patched(original) and not is_patched(twin)


def test_a_clean_recording_forgets_a_location_that_is_gone(original, tmp_path):
    original.write({"Makefile": f"container:\n\tdocker run -v .:{original.root} image\n"})
    record(original, "make -C build SOURCE=../src")
    moved = Project(shutil.move(original.root, tmp_path / "moved"))
    assert "Makefile still points" in apply_fix(moved, status=3)
    record(moved, "make -B -C build SOURCE=../src")
    apply_fix(moved)


def test_a_hard_link_into_the_old_location(original, tmp_path):
    record(original, "make -C build SOURCE=../src")
    original.run("cp -al .", tmp_path / "copy")
    assert "hard link outside" in apply_fix(Project(tmp_path / "copy"), status=3)
    assert not is_patched(original)


def test_a_target_that_holds_its_old_path(original, tmp_path):
    original.write({"src/other.c": "int other(int at) { return __FILE__[at]; }\n"})
    record(original, 'make -C build SOURCE="$PWD/src"')
    assert "record the build again" in shrink_error(copy_project(original, tmp_path / "copy"),
                                                    status=3)
