"""Builds of every shape are replayed: shrink refuses unless it first reproduces the target."""
import contextlib
import json
import os
import random
import re
import shutil
import socket
import subprocess
import time

import pytest

from graphs import TARGETS
from recorded import (BUILD, LEAP, LTO, PASSES, PROGRAM, THOROUGH, behaviour, compiled, record,
                      shrink, shrink_error, steps, taken, tree)
from support import ENVIRONMENT, HANG_SECONDS, TARE, Project, run_tare, tare_json


@pytest.fixture
def program(project):
    return project.write(PROGRAM)


def check(project, *args, units=2, prints="42\n", **options):
    report = shrink(project, *args, **options)
    assert (report["unit_count"], report["prebuilt"]) == (units, [])
    assert LTO in taken(report)
    assert project.run("./small") == prints
    return report


@pytest.mark.parametrize("script", [
    "gcc main.c scale.c",
    "gcc main.c scale.c --output=app",
    "echo \"-c '-DFACTOR=(3 + 4)' @more\" >words; echo main.c scale.c >more; gcc @words;"
    "echo main.o scale.o >objects; gcc -Wl,@objects -o app; rm words more objects",
    "cp scale.c scale.txt; gcc -x c scale.txt -x none main.c -s -o app",
    "gcc -c main.c -o t.o; mv t.o m.o; gcc -c scale.c -o t.o; gcc m.o t.o -o app; rm *.o",
    "gcc -c main.c scale.c; ld -r -x -S main.o scale.o -o both.o; gcc both.o -o app",
    "mkdir o; gcc -c scale.c -o o/s.o; ar rcT libs.a o/s.o; gcc main.c libs.a -o app",
    "musl-gcc -c main.c scale.c; musl-gcc -static main.o scale.o -o app",
    "gcc -c -MD -save-temps -Wa,-al=list main.c scale.c; gcc *.o -Wl,-Map,map -o app; strip app",
], ids=["one call", "--output", "response files", "-x", "moved objects", "ld -r", "thin archive",
        "musl", "side files"])
def test_shell_scripts(program, script):
    record(program, script)
    before = tree(program)
    check(program)
    assert {path: state for path, state in tree(program).items()
            if not path.name.startswith("small")} == before


def test_the_compiler_keeps_the_name_that_it_was_called_by(program):
    record(program, "clang++-19 -c -xc scale.c")
    assert steps(program, "compile")[0]["tool"] == shutil.which("clang++-19")


def test_one_source_compiled_twice(program):
    program.write({"main.c": """
        #include <stdio.h>
        int twice(int), thrice(int);
        int main(void) { printf("%d %d\\n", twice(5), thrice(5)); }"""})
    record(program, """
        mkdir 2 3; gcc -c scale.c -Dscale=twice -Dunused=u2 -DFACTOR=2 -o 2/scale.o
        gcc -c scale.c -Dscale=thrice -Dunused=u3 -DFACTOR=3 -o 3/scale.o
        ar qc libs.a 2/scale.o 3/scale.o; gcc main.c -L. -ls -o app""")
    check(program, units=3, prints="10 15\n")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_only_linked_members_count(program, linker):
    program.write({"spare.c": "int missing(void); int spare(void) { return missing(); }"})
    record(program, "gcc -c *.c; ar rc libs.a spare.o scale.o;"
                    f"gcc -fuse-ld={linker} main.o -L. -ls -o app")
    assert shrink(program)["unit_count"] == 2
    assert program.run("./small") == "42\n"


def test_a_ready_built_object_is_linked_as_it_is(program):
    program.run("gcc -c scale.c -o quick.sort.o")
    record(program, "gcc main.c quick.sort.o -o app")
    assert shrink(program)["prebuilt"] == ["quick.sort.o"]
    assert program.run("./small") == "42\n"


def test_libtool(program):
    program.write({
        "configure.ac": "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\n"
                        "LT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": """
            bin_PROGRAMS = app
            app_SOURCES = main.c
            app_LDADD = libscale.la
            lib_LTLIBRARIES = libscale.la
            libscale_la_SOURCES = scale.c
        """})
    program.run("autoreconf -i")
    assert "targets: .libs/app, .libs/libscale.so.0.0.0\n" in record(program, "./configure; make")
    assert compiled(program) == ["main.c", "scale.c", "scale.c"]
    assert ".libs/app" in shrink_error(program, status=2)
    assert shrink(program, "app", "--test", PASSES)["tested"]
    assert shrink(program, ".libs/libscale.so", "--test", PASSES)["tested"]


@pytest.mark.parametrize("folder", ["a b, 'c' $d=é", os.fsdecode(b"caf\xe9")],
                         ids=["punctuation", "Latin-1"])
def test_odd_paths(tmp_path, folder):
    project = Project(tmp_path / folder).write(
        {f"{folder}/{folder} {name}": text for name, text in PROGRAM.items()})
    record(project, 'gcc -g -c "$PWD"/*/*.c; ar rc "lib s.a" *scale.o;'
                    'gcc *main.o -L "$PWD" "-l s" -o app')
    assert "without padding" in taken(check(project, "--test", PASSES))


@pytest.mark.parametrize("cpu, family", [("i386", "gcc"), ("aarch64", "gcc"), ("thumb", "gcc"),
                                         ("riscv", "gcc"), ("aarch64", "clang")])
def test_cross_compilers(program, cpu, family):
    compiler = TARGETS[cpu].compiler(family)
    record(program, f"{compiler} -c main.c scale.c; {TARGETS[cpu].triple}-ar rc libs.a scale.o;"
                    f"{compiler} main.o libs.a -o app")
    assert LTO in taken(shrink(program))
    assert TARGETS[cpu].run(program / "small") == "42\n"


@pytest.mark.parametrize("cpu, family, flags", [
    ("thumb", "gcc", ""), ("thumb", "gcc", "-static"), ("thumb", "gcc", "-Wl,-z,lazy"),
    ("i386", "gcc", "-static"), ("aarch64", "gcc", ""), ("aarch64", "clang", "-static")])
def test_ifuncs_and_offset_tables_of_other_cpus(program, cpu, family, flags):
    program.write({"scale.c": """
        static int fast(int x) { return x * 7; }
        static int (*pick(void))(int) { return fast; }
        int scale(int) __attribute__((ifunc("pick")));"""})
    record(program, f"{TARGETS[cpu].compiler(family)} {flags} main.c scale.c -o app")
    assert "without padding" in taken(shrink(program))
    assert TARGETS[cpu].run(program / "small") == "42\n"


def test_a_copied_project_uses_its_own_files(tmp_path):
    first = Project(tmp_path / "app").write(PROGRAM)
    record(first, 'gcc -I"$PWD" -c "$PWD/main.c" "$PWD/scale.c"; gcc "$PWD"/*.o -o "$PWD/app"')
    second = Project(shutil.copytree(first.root, tmp_path / "app2"))
    first.write({"scale.c": "#error the old folder"})
    before = tree(first)
    assert check(second, "--test", PASSES)["tested"]
    assert tree(first) == before


def test_from_another_folder(tmp_path):
    record(Project(tmp_path / "inner").write(PROGRAM), BUILD)
    assert check(Project(tmp_path), "inner/app", "--test", PASSES)["tested"]


def test_date_and_time_repeat(project):
    project.write({"main.c": '#include <stdio.h>\nint main(void) { puts(__DATE__ " " __TIME__); }'})
    record(project, "gcc main.c -o app", env={"TZ": "XXX-13"})
    time.sleep(1)
    check(project, units=1, prints=project.run("./app"))


@pytest.mark.parametrize("change", [
    "sed -i s/7/8/ scale.c", "rm scale.c", "echo 'char more[9000];' >>scale.c",
    "gcc -O2 main.c scale.c -o app"], ids=["edited", "removed", "zeroed data", "built anew"])
def test_a_stale_recording_is_refused(program, change):
    record(program, BUILD)
    program.run("sh -c", change)
    assert "is stale" in shrink_error(program, status=3)


def test_targets_that_are_not_recorded(program):
    assert "tare record" in shrink_error(program, status=2)
    record(program, f"{BUILD}; ar rc libs.a scale.o")
    assert "targets are app" in shrink_error(program, "main.c", status=2)
    assert "no such file" in shrink_error(program, "ap", status=2)
    assert "not linked" in shrink_error(program, "libs.a", status=2)


def test_a_terminal_gets_a_progress_line(program):
    record(program, BUILD)
    reader, terminal = os.openpty()
    run = subprocess.Popen([TARE, "shrink", "-o", "small", "--time-limit", LEAP], cwd=program.root,
                           env={**ENVIRONMENT, "TERM": "xterm"}, stdout=subprocess.DEVNULL,
                           stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while more := screen.read(4096):
            shown += more
    assert run.wait() == 0
    assert b"checking the recorded build [1/3]" in shown and shown.endswith(b"\r\x1b[K")


def test_no_compile_runs_twice(program):
    record(program, BUILD)
    program.write({"note": '#!/bin/sh\necho "$@" >>compiles\nexec "$@"\n'})
    (program / "note").chmod(0o755)
    check(program, "--launcher", "./note")
    commands = [line.partition(" -o ")[0] for line in program.run("cat compiles").splitlines()]
    assert len(commands) == len(set(commands)) >= 4


def test_ccache_as_launcher(program):
    record(program, BUILD)
    cache = {"CCACHE_DIR": str(program / "cache")}

    def hits():
        check(program, "--launcher", "ccache", env=cache)
        return int(re.search(r"direct_cache_hit\t(\d+)",
                             program.run("ccache -d cache --print-stats"))[1])
    assert hits() + 4 <= hits()
    assert "no-such-tool" in shrink_error(program, "--launcher", "no-such-tool", status=2)


def test_distcc_as_launcher(program, tmp_path_factory):
    record(program, BUILD)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("distcc")
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(
            f"distccd --daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 --port {port} "
            "--jobs 2 --log-stderr --verbose".split(), stderr=log, start_new_session=True,
            env={"PATH": "/usr/bin:/bin"})
    try:
        deadline = time.monotonic() + HANG_SECONDS
        while "listening on" not in (folder / "log").read_text():
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        # distcc compiles for LTO locally, and only a thorough search has other candidates.
        check(program, "--launcher", "distcc", limit=THOROUGH,
              env={"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_DIR": str(folder)})
    finally:
        server.terminate()
        server.wait()
    assert (folder / "log").read_text().count("COMPILE_OK") >= 2


# Recordings that users already have must stay readable, so this text never changes.
VERSION_1 = """{"version": 1, "root": "/old/place", "lists": [
  ["-I/old/place/include"], ["PATH=/usr/bin:/bin"], ["main.o", "-L.", "-ls"], []], "steps": [
  {"kind": "compile", "directory": "/old/place", "tool": "/usr/bin/gcc", "flags": 0,
   "environment": 1, "source": "main.c", "language": "c", "output": "/old/place/main.o",
   "digest": "A1", "started": 1700000000, "finished": 1700000001, "inputs": []},
  {"kind": "compile", "directory": "/old/place", "tool": "/usr/bin/gcc", "flags": 0,
   "environment": 1, "source": {"hex": "7363616C652E63"}, "language": "c",
   "output": "/old/place/scale.o", "digest": "B2", "started": 1700000000, "finished": 1700000001,
   "inputs": []},
  {"kind": "archive", "directory": "", "tool": "", "flags": 3, "environment": 3, "source": "",
   "language": "", "output": "/old/place/libs.a", "digest": "C3", "started": 0, "finished": 0,
   "inputs": [{"path": "scale.o", "digest": "B2", "position": 0}]},
  {"kind": "link", "directory": "/old/place", "tool": "/usr/bin/gcc", "flags": 2, "environment": 1,
   "source": "", "language": "", "output": "/old/place/app", "digest": "D4",
   "started": 1700000001, "finished": 1700000002, "inputs": [
     {"path": "/old/place/main.o", "digest": "A1", "position": 0},
     {"path": "/old/place/libs.a", "digest": "C3", "position": 2}]}]}"""


@pytest.fixture(scope="module")
def stored(new_project):
    project = new_project(PROGRAM)
    project.build("app", "gcc main.c scale.c")
    return project


def test_a_version_1_recording(stored):
    check(stored.write({".tare/recording.json": VERSION_1}))
    assert len(steps(stored, "compile")) == 2


@pytest.mark.parametrize("text, status, says", [
    ("", 2, "damaged"), (VERSION_1[:400], 2, "damaged"), ("[" * 100000, 2, "damaged"),
    (VERSION_1.replace('"version": 1', '"version": 3'), 2, "newer tare"),
    (VERSION_1.replace('"flags": 2', '"flags": 4'), 2, "damaged"),
    (VERSION_1.replace('"position": 2', '"position": -1'), 2, "damaged"),
    (VERSION_1.replace('"archive"', '"other"'), 2, "damaged"),
    (VERSION_1.replace("1700000001", str(2 ** 63 - 1)), 2, "damaged"),
    (VERSION_1.replace('"B2", "position": 0', '"C3", "position": 0'), 3, "record the build again"),
    (VERSION_1.replace("/usr/bin/gcc", "/gone/gcc"), 3, "/gone/gcc"),
], ids=["empty", "cut", "deep", "newer", "list", "position", "kind", "time", "cycle", "tool"])
def test_a_damaged_recording(stored, text, status, says):
    stored.write({".tare/recording.json": text})
    assert says in shrink_error(stored, status=status)
    assert tare_json("flags", "app", cwd=stored.root, warns=status == 2)["facts"]


def test_any_field_may_hold_anything(stored):
    choose = random.Random(5).choice
    for _ in range(20):
        recording = json.loads(VERSION_1)
        step = choose(recording["steps"])
        step[choose(sorted(step))] = choose([None, -1, 3, "", "link", "A1", [], [{}], {"hex": "z"}])
        stored.write({".tare/recording.json": json.dumps(recording)})
        assert run_tare("record", "--compile-commands", "db.json", cwd=stored.root,
                        status=None).returncode in (0, 2)
    assert behaviour(stored, "./app") == (0, "42\n")
