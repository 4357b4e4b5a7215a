"""A recording knows the files that each step read: staleness, and the reuse of objects."""
import json
import os
import shutil

import pytest

from fixing import TABLE, table_users
from recorded import BUILD, LEAP, PASSES, PROGRAM, record, shrink, shrink_error
from support import CHECKOUT, C_COMPILERS, LINKERS, Project, run_tare

FILES = {
    "main.c": PROGRAM["main.c"],
    "scale.c": """
        #include <limits.h>
        #include "board/factor.h"
        __asm__(".pushsection .rodata\\n.incbin \\"blob.bin\\"\\n.popsection");
        int offset(void);
        int scale(int x) { return x * FACTOR + offset(); }
    """,
    "second/board/factor.h": "#define FACTOR 7\n",
    "first/unrelated.h": "",
    "blob.bin": "1234",
    "offset.c": "int offset(void) { return 0; }\n",
    "symbols.map": "{ local: offset; };\n",
}
LAUNCHER = '#!/bin/sh\necho "$*" >>compiles.log\nexec "$@"\n'


def add_launcher(project, script=LAUNCHER):
    project.write({"launcher": script, "compiles.log": ""})
    (project / "launcher").chmod(0o755)
    return "--launcher", project / "launcher"


def list_compiles(project):
    return [line for line in (project / "compiles.log").read_text().splitlines() if " -c " in line]


def record_program(project, compiler="gcc", link_flags="", env=None):
    project.write(FILES).run("sh -c", "gcc -c offset.c && ar rc liboffset.a offset.o")
    record(project, f"{compiler} -Ifirst -Isecond -c main.c\n"
                    f"{compiler} -Ifirst -Isecond -c scale.c\n"
                    f"{compiler} {link_flags} main.o scale.o -L. -loffset "
                    "-Wl,--version-script=symbols.map -o app", env=env)
    return project


def edit_with_same_size_and_time(path, old, new):
    status = path.stat()
    assert old in path.read_bytes() and len(old) == len(new)
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def list_recorded_files(project, source):
    recording = json.loads((project / ".tare/recording.json").read_text())
    [step] = [step for step in recording["steps"] if step["source"] == source]
    bounds = [[int(bound) for bound in text.split("-")] for text in step["files"].split(",")]
    files = [recording["files"][index] for each in bounds for index in range(each[0], each[-1] + 1)]
    return {os.path.realpath(file[0]) for file in files if isinstance(file, list)}


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_every_header_that_the_compiler_lists_is_recorded(project, compiler):
    record_program(project, compiler)
    for source in ("main.c", "scale.c"):
        rule = project.run(f"{compiler} -Ifirst -Isecond -M {source}").replace("\\\n", "")
        expected = {os.path.realpath(project / name) for name in rule.split()[1:]}
        assert len(expected) > 5 and expected <= list_recorded_files(project, source)


@pytest.mark.parametrize("name, old, new", [
    ("scale.c", b"x * F", b"x + F"), ("second/board/factor.h", b"7", b"8"),
    ("blob.bin", b"1", b"2"), ("symbols.map", b"offset", b"main  "),
    ("liboffset.a", b"offset.c", b"offset.d")])
def test_a_changed_input_is_named_before_any_compile(project, name, old, new):
    launcher = add_launcher(record_program(project))
    edit_with_same_size_and_time(project / name, old, new)
    for command in ("shrink -o small", "merge app -o merged.c", "fix"):
        result = run_tare(*command.split(), *launcher, cwd=project.root, status=3)
        assert f"stale: {name} has changed" in result.stderr
    assert (project / "compiles.log").read_text() == ""


@pytest.mark.parametrize("linker", LINKERS)
def test_each_linkers_scripts_are_inputs(project, linker):
    record_program(project, link_flags=LINKERS[linker])
    (project / "symbols.map").unlink()
    assert "symbols.map no longer exists" in shrink_error(project, status=3)


@pytest.mark.parametrize("compiler", C_COMPILERS)
@pytest.mark.parametrize("name, text, expected_in_error", [
    ("first/limits.h", "", "first/limits.h is new"),
    ("first/board/factor.h", "#define FACTOR 8\n", "other objects from scale.c")])
def test_a_new_header_that_hides_a_recorded_one(project, compiler, name, text, expected_in_error):
    record_program(project, compiler).write({name: text})
    assert expected_in_error in shrink_error(project, status=3)


def test_changes_that_no_step_can_see_are_not_stale(project):
    record_program(project).write({"first/unrelated.h": "changed", "first/board/other.h": ""})
    for name in ("main.c", "second/board/factor.h"):
        os.utime(project / name)
    (project / "main.o").unlink()
    shrink(project)
    assert project.run("./small") == "42\n"


def test_a_symbolic_link_that_points_to_another_header(project):
    project.write({**PROGRAM, "a.h": "#define FACTOR 7\n", "b.h": "#define FACTOR 8\n"})
    record(project, "ln -s a.h config.h; gcc -include config.h main.c scale.c -o app")
    project.run("ln -sf b.h config.h")
    assert "config.h has changed" in shrink_error(project, status=3)


def test_a_retargeted_system_include_directory(project):
    project.write({**PROGRAM, "v1/factor.h": "#define FACTOR 7\n", "v2/factor.h": ""})
    record(project, 'ln -s v1 current; gcc -isystem "$PWD/current" -include factor.h -c *.c;'
                    "gcc *.o -o app")
    project.run("ln -sfn v2 current")
    assert "factor.h has changed" in shrink_error(project, status=3)


@pytest.mark.parametrize("link, suffix", [("board", ""), ("board/factor.h", "/factor.h")])
def test_a_retargeted_link_below_a_system_include_directory(project, link, suffix):
    project.write({**PROGRAM, "v1/factor.h": "#define FACTOR 7\n", "v2/factor.h": ""})
    path = project / "sdk/include" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(project / f"v1{suffix}")
    record(project, 'gcc -isystem "$PWD/sdk/include" -include board/factor.h -c *.c;'
                    "gcc *.o -o app")
    project.run("ln -sfn", project / f"v2{suffix}", path)
    assert "factor.h has changed" in shrink_error(project, status=3)


def test_paths_that_ccache_rewrote_are_not_changed_back(project, tmp_path_factory):
    project.write({**PROGRAM, "scale.c": "int scale(int at) { return __FILE__[at]; }"})
    record(project, 'for unit in main scale; do ccache gcc -c "$PWD/$unit.c"; done; gcc *.o -o app',
           env={"CCACHE_DIR": str(tmp_path_factory.mktemp("cache")),
                "CCACHE_BASEDIR": str(project.root)})
    assert "other objects from" in shrink_error(project, status=3)


def test_files_that_the_build_itself_changes_are_not_stale(project):
    record(project.write(PROGRAM), """
        gcc -shared -fPIC scale.c -o libscale.so; clang-19 -save-temps -c main.c
        gcc main.o -L. -lscale -o app; objcopy -R .note.gnu.build-id libscale.so""")
    project.run("rm main.i main.s main.bc")
    assert shrink(project, "app")["unit_count"] == 1


def test_a_replay_leaves_module_interfaces_alone(project):
    project.write({"scale.cpp": "export module scale;\nexport int scale(int x) { return 7 * x; }",
                   "main.cpp": "import scale;\nint main() { return scale(6) - 42; }"})
    record(project, "g++ -std=c++20 -fmodules-ts -c scale.cpp; "
                    "g++ -std=c++20 -fmodules-ts -c main.cpp; g++ *.o -o app")
    interface = (project / "gcm.cache/scale.gcm").read_bytes()
    assert shrink(project)["prebuilt"] == ["scale.o"]
    assert (project / "gcm.cache/scale.gcm").read_bytes() == interface


def test_headers_are_known_after_a_cache_hit(project, tmp_path_factory):
    project.write({**PROGRAM, "factor.h": "#define FACTOR 7\n"})
    # ccache does not trust a header that is younger than the compile.
    environment = {"CCACHE_DIR": str(tmp_path_factory.mktemp("cache")),
                   "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime"}
    for _ in range(2):
        record(project, "ccache gcc -c main.c; ccache gcc -include factor.h -c scale.c;"
                        "gcc main.o scale.o -o app", env=environment)
    statistics = project.run("ccache -d", environment["CCACHE_DIR"], "--print-stats")
    assert "direct_cache_hit\t2" in statistics
    shrink(project)
    project.write({"factor.h": "#define FACTOR 8\n"})
    assert "factor.h has changed" in shrink_error(project, status=3)


def test_headers_behind_a_precompiled_header_are_inputs(project):
    project.write({**PROGRAM, "all.h": '#include "factor.h"\n', "factor.h": "#define FACTOR 7\n"})
    record(project, "gcc -c all.h; gcc -include all.h -c main.c scale.c; gcc *.o -o app")
    project.write({"factor.h": "#define FACTOR 8\n"})
    assert "factor.h has changed" in shrink_error(project, status=3)


def test_a_precompiled_header_from_before_the_recording_must_be_current(project):
    project.write({**PROGRAM, "all.h": '#include "factor.h"\n', "factor.h": "#define FACTOR 7\n"})
    project.run("gcc -c all.h")
    script = "gcc -include all.h -c main.c scale.c; gcc *.o -o app"
    record(project, script)
    shrink(project)
    record(project.write({"factor.h": "#define FACTOR 8\n"}), script)
    assert project.run("./app") == "42\n"
    assert "other objects from scale.c" in shrink_error(project, status=3)


def test_a_header_that_the_build_rewrites_is_checked_by_a_replay(project):
    record(project.write(PROGRAM), """
        echo '#define FACTOR 7' >factor.h; gcc -include factor.h -c main.c scale.c
        gcc main.o scale.o -o app; echo '/* built */' >>factor.h""")
    shrink(project)
    project.write({"factor.h": "#define FACTOR 8\n"})
    assert "other objects from scale.c" in shrink_error(project, status=3)


def test_a_shared_library_may_be_rebuilt_while_recording(project):
    build_library = "gcc -shared -fPIC scale.c -o libscale.so"
    record(project.write(PROGRAM), f"{build_library}; gcc main.c -L. -lscale -o app")
    record(project, build_library + " -DFACTOR=8")
    shrink(project, "app")
    project.run(build_library, "-DFACTOR=9")
    assert "libscale.so has changed" in shrink_error(project, "app", status=3)


@pytest.mark.parametrize("script", [BUILD, """
    gcc -c main.c scale.c; ar rc libscale.a scale.o; gcc main.o libscale.a -o app; rm scale.o"""],
                         ids=["objects", "archive members"])
def test_recorded_objects_are_not_compiled_again(project, script):
    record(project.write(PROGRAM), script)
    shrink(project, *add_launcher(project))
    assert list_compiles(project) and all("-Os" in line for line in list_compiles(project))
    assert project.run("./small") == "42\n"


def test_an_object_with_other_contents_is_not_reused(project):
    record(project.write(PROGRAM), BUILD)
    project.run("gcc -DFACTOR=8 -c scale.c")
    shrink(project, *add_launcher(project))
    [unchanged_compile] = [line for line in list_compiles(project) if "-Os" not in line]
    assert "scale.c" in unchanged_compile and project.run("./small") == "42\n"


@pytest.mark.parametrize("command", [
    f"shrink -o out --time-limit {LEAP}", "merge app -o out", "fix -o out --apply"])
def test_a_source_saved_during_the_run_is_refused(project, command):
    project.write({**table_users(suffix="c"), "table.h": f"static const int table[] = {TABLE};\n",
                   "third.c": "int third(void) { return 3; }\n"})
    record(project, "gcc -c *.c; gcc *.o -o app")
    header = (project / "table.h").read_bytes()
    launcher = add_launcher(project, f'#!/bin/sh\necho >>"{project.root}/third.c"\nexec "$@"\n')
    result = run_tare(*command.split(), *launcher, cwd=project.root, status=3)
    assert "third.c has changed" in result.stderr
    assert not (project / "out").exists() and (project / "table.h").read_bytes() == header


def test_the_newest_recording_of_a_target_wins(project):
    project.write({**PROGRAM,
                   "build/Makefile": "VPATH = ..\napp: main.o scale.o\n\t$(CC) $^ -o $@"})
    inner = Project(project / "build")
    for recorder, script, factor in [(inner, "make", 1), (project, "make -C build", 2),
                                     (inner, "make", 3)]:
        record(recorder, f"{script} -B CFLAGS=-DFACTOR={factor}")
        for runner, arguments in [(project, ["build/app"]), (inner, [])]:
            shrink(runner, *arguments)
            assert runner.run("./small") == f"{6 * factor}\n"


@pytest.fixture
def version_1_project(project):
    """The stored sample, with a target from the same commands."""
    shutil.copytree(CHECKOUT / "test/recordings/version-1", project.root, dirs_exist_ok=True)
    project.run("sh build.sh")
    (project / ".tare").mkdir()
    (project / "recording.json").rename(project / ".tare/recording.json")
    return project


def test_a_stored_version_1_recording_opens_and_survives_an_update(version_1_project):
    project = version_1_project
    listing = (project / "main.lst").read_bytes()
    for _ in range(2):
        assert shrink(project, "app", "--test", PASSES)["unit_count"] == 2
        assert project.run("./small") == "42\n" and (project / "main.lst").read_bytes() == listing
        record(project, "gcc -c scale.c -DFACTOR=2 -o other.o")
    assert json.loads((project / ".tare/recording.json").read_text())["version"] == 2


def test_an_edit_during_a_run_is_found_without_recorded_digests(version_1_project):
    launcher = add_launcher(version_1_project, '#!/bin/sh\ncase "$*" in *-Os*) '
                            'sed -i s/7/8/ factor.h;; esac\nexec "$@"\n')
    result = run_tare("shrink", "app", "-o", "small", "--time-limit", LEAP, *launcher,
                      cwd=version_1_project.root, status=3)
    assert "scale.c or one of its headers has changed" in result.stderr
