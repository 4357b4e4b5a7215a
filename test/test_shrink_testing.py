"""`--test` and `--benchmark`, and the user's tree after whatever goes wrong."""
import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from processes import kill_all_processes
from recorded import (BUILD, LEAP, LTO, PASSES, PROGRAM, THOROUGH, record, run_into_closed_pipe,
                      run_with_room, shrink, shrink_error, taken, tree, workspace_files)
from support import ENVIRONMENT, HANG_SECONDS, TARE, run_tare

MAKEFILE = f"app: main.o scale.o\n\t$(CC) $^ -o $@\ncheck: app\n\t{PASSES.replace('$', '$$')}\n"


@pytest.fixture
def built(project):
    record(project.write({**PROGRAM, "Makefile": MAKEFILE}), "make")
    return project


def record_with_fault(project, fault):
    """The program runs `fault` only if it is optimised for size."""
    project.write({**PROGRAM, "scale.c": f"""
        #include <unistd.h>
        int scale(int x) {{
        #ifdef __OPTIMIZE_SIZE__
            {fault};
        #endif
            return x * 7;
        }}"""})
    record(project, BUILD)


def without_products(files):
    return {path: state for path, state in files.items() if not path.name.startswith("small")}


def test_the_candidate_stands_at_the_targets_path(built, tmp_path_factory):
    seen = tmp_path_factory.mktemp("seen") / "app"
    before, inode = tree(built, is_tested=True), (built / "app").stat().st_ino
    report = shrink(built, "--test", f"cp app {seen}; make check")
    assert report["tested"] and report["doubts"] == []
    assert seen.read_bytes() == (built / "small").read_bytes()
    assert without_products(tree(built, is_tested=True)) == before
    assert (built / "app").stat().st_ino == inode
    assert workspace_files(built) == [".gitignore", "recording.json"]


def test_the_original_must_pass(built):
    message = shrink_error(built, "--test", "echo wrong answer; false", status=1)
    assert "original" in message and "wrong answer" in message
    assert "timed out" in shrink_error(built, "--test", "sleep 999", "--test-timeout", "50ms",
                                       status=1)


@pytest.mark.parametrize("test, says", [
    ("./app; true", "does not run app"), ("gcc main.o scale.o -o app; ./app", "rebuilds"),
    ("./app && rm app", "rebuilds or replaces")])
def test_a_test_that_proves_nothing_is_not_believed(built, test, says):
    before = tree(built, is_tested=True)
    report = shrink(built, "--test", test, status=1)
    assert not report["tested"] and says in report["doubts"][0]
    assert without_products(tree(built, is_tested=True)) == before


def test_a_test_that_hides_its_failures_is_pointed_out_before_the_search(built):
    # The launcher keeps a copy of what tare has said by the time that it compiles for size.
    built.write({"launch": '#!/bin/sh\ncase "$*" in *-Os*) cp log said;; esac\nexec "$@"\n'})
    (built / "launch").chmod(0o755)
    built.run("sh -c", f"'{TARE}' shrink -o small -j1 --time-limit {LEAP} --test './app; true' "
                       "--launcher ./launch 2>log; test $? = 1")
    assert "does not run app, or ignores its failures" in (built / "said").read_text()


def test_a_test_that_needs_symbols_fails_the_gate(built):
    assert "stripped" in shrink_error(built, "--test", "./app && nm app | grep main", status=1)


@pytest.mark.parametrize("fault, says", [("++x", "the test fails"), ("pause()", "timed out")])
def test_the_option_at_fault_is_left_out(project, fault, says):
    record_with_fault(project, fault)
    timeout = ["--test-timeout", "1.5s"] if fault == "pause()" else []
    report = shrink(project, "--test", PASSES, *timeout)
    assert report["tested"] and project.run("./small") == "42\n"
    [rejected] = report["rejected"]
    assert rejected["name"] == "-Os" and says in rejected["reason"]
    assert LTO in taken(report) and "-Os" not in report["compile_flags"]


def test_the_search_goes_on_without_it(project):
    record_with_fault(project, "++x")
    report = shrink(project, "--test", PASSES, limit=THOROUGH)
    assert report["tested"] and project.run("./small") == "42\n"
    assert {"-Os", "-Oz"} <= {each["name"] for each in report["rejected"]}
    assert report["untried"] == 0
    assert report["after"]["file_bytes"] < report["stripped"]["file_bytes"] / 2


def test_a_benchmark_bounds_the_slowdown(project):
    record_with_fault(project, "usleep(300000)")
    report = shrink(project, "--benchmark", "./app", "--max-slowdown", "1000%")
    assert "-Os" not in report["compile_flags"] and report["slowdown_percent"] <= 1000
    assert "benchmark takes" in report["rejected"][0]["reason"]


def test_noise_does_not_condemn_the_original_code(built):
    report = shrink(built, "--benchmark", "./app && { grep -q symtab app || sleep 0.05; }",
                    "--max-slowdown", "1%")
    assert built.run("./small") == "42\n" and report["slowdown_percent"] is None


def start(project, *args, output="small", **options):
    return subprocess.Popen(
        [TARE, "shrink", "-o", output, "--time-limit", LEAP, "--format", "json", *args],
        cwd=project.root, env={**ENVIRONMENT, "RUN_MARKER": str(project.root)},
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@contextlib.contextmanager
def held_in_a_test(project, folder):
    """Yields a run whose test waits, with the broken target in place, and that test's process."""
    note = folder / "pid"
    run = start(project, "--test-timeout", "1h", "--test",
                f"./app || {{ echo $$ >{note}.new; mv {note}.new {note}; "
                f"while test -e {note}; do sleep 0.05; done; false; }}",
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        deadline = time.monotonic() + HANG_SECONDS
        while not note.exists():
            assert run.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        yield run, note
    finally:
        note.unlink(missing_ok=True)
        run.communicate(timeout=HANG_SECONDS)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_puts_the_original_back(built, tmp_path_factory, number):
    before = tree(built, is_tested=True)
    with held_in_a_test(built, tmp_path_factory.mktemp("held")) as (run, note):
        assert tree(built, is_tested=True) != before
        run.send_signal(number)
        assert run.wait(HANG_SECONDS) == -number
        assert not os.path.exists(f"/proc/{int(note.read_text())}")
    assert tree(built, is_tested=True) == before


@pytest.mark.parametrize("command", ["shrink -o small --time-limit 1ms", "record -- true",
                                     "waste app", "size app", "app"])
def test_the_next_run_rolls_back_if_the_supervisor_is_killed_too(built, tmp_path_factory, command):
    before = tree(built, is_tested=True)
    with held_in_a_test(built, tmp_path_factory.mktemp("held")):
        kill_all_processes(built)
    assert tree(built, is_tested=True) != before
    assert "put back" in run_tare(*command.split(), cwd=built.root).stderr
    assert without_products(tree(built, is_tested=True)) == before


def test_a_target_built_after_a_kill_stays(built, tmp_path_factory):
    with held_in_a_test(built, tmp_path_factory.mktemp("held")):
        kill_all_processes(built)
    built.run("make -B CFLAGS=-DFACTOR=2")
    assert "is kept as" in record(built, "true")
    assert built.run("./app") == "12\n"
    assert [built.run(str(path)) for path in (built / ".tare").glob("app.*.orig")] == ["42\n"]


def test_a_candidate_that_was_stripped_after_a_kill_is_still_replaced(built, tmp_path_factory):
    with held_in_a_test(built, tmp_path_factory.mktemp("held")):
        kill_all_processes(built)
    built.run("strip app")
    assert "put back" in record(built, "true") and built.run("./app") == "42\n"


def test_two_runs_at_once_take_turns(built, tmp_path_factory):
    before = tree(built, is_tested=True)
    with held_in_a_test(built, tmp_path_factory.mktemp("held")) as (first, _):
        second = start(built, "--test", PASSES, output="small2")
        assert "waiting for another run" in second.stderr.readline()
    assert json.loads(second.communicate(timeout=HANG_SECONDS)[0])["tested"]
    assert first.returncode == second.returncode == 0
    assert built.run("./small") == built.run("./small2") == "42\n"
    assert without_products(tree(built, is_tested=True)) == before


def test_a_build_waits_for_a_run_that_is_testing(built, tmp_path_factory):
    with held_in_a_test(built, tmp_path_factory.mktemp("held")):
        build = subprocess.Popen([TARE, "record", "--", "./app"], cwd=built.root, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert "waiting for another run" in build.stderr.readline()
    assert build.communicate(timeout=HANG_SECONDS)[0] == "42\n"


def test_a_run_waits_for_a_build_that_is_being_recorded(built):
    build = subprocess.Popen(
        [TARE, "record", "--", "sh", "-c", "echo begun; read go; make -sB CFLAGS=-DFACTOR=2"],
        cwd=built.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        assert build.stdout.readline() == "begun\n"
        run = start(built)
        assert "waiting for another run" in run.stderr.readline()
    finally:
        build.communicate("\n", timeout=HANG_SECONDS)
    run.communicate(timeout=HANG_SECONDS)
    assert built.run("./small") == "12\n"


def test_a_run_never_waits_for_the_run_that_started_it(built):
    inner = f"'{TARE}' shrink -o inner --time-limit {LEAP}"
    record(built, inner)
    assert built.run("./inner") == "42\n"
    assert "whose test started this one" in shrink_error(built, "--test", inner, status=1)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_harms_nothing(built, stream):
    before = tree(built, is_tested=True)
    run = run_into_closed_pipe(built, stream, "shrink", "-o", "small", "--time-limit", LEAP,
                               "--test", "./app; true")
    if stream == "stdout":
        assert run.returncode == 2 and "standard output: cannot be written" in run.stderr
        assert built.run("./small") == "42\n"
    else:
        assert run.returncode == -signal.SIGPIPE and tree(built, is_tested=True) == before
    assert without_products(tree(built, is_tested=True)) == before
    assert workspace_files(built) == [".gitignore", "recording.json"]


@pytest.mark.parametrize("room", [0, 4000, 20000])
def test_a_full_disk_harms_nothing(project, room):
    # The target is too large to stand in for, though a replay of it is not.
    record(project.write(PROGRAM), f"{BUILD}; head -c 30000 /dev/zero >>app")
    before = tree(project, is_tested=True)
    run = run_with_room(project, room, "shrink", "-o", "small", "--time-limit", LEAP,
                        "--test", PASSES)
    message = run.stderr
    assert run.returncode == 2 and ("disk is full" in message or "cannot be written" in message)
    assert tree(project, is_tested=True) == before


def test_the_output_never_replaces_a_part_of_the_build(project):
    project.write({**PROGRAM, "notes.ld": "/* The user's own. */", "keep": "{ scale; };"})
    project.run("sh -c", "gcc -c scale.c; ar rc libs.a scale.o; gcc -shared scale.o -o libd.so")
    record(project, "gcc -c main.c; gcc main.o -L. -ls -ld -Wl,--dynamic-list=keep -o app")
    (project / "alias").symlink_to("app")
    for name in ("app", "alias", "main.c", "main.o", "libs.a", "libd.so", "keep", "notes",
                 ".tare/recording.json"):
        assert "overwrite" in shrink_error(project, output=name, status=2)
    assert "cannot be written" in shrink_error(project, output="missing/small", status=2)
    assert "ordinary file" in shrink_error(project, output=".", status=2)
    for _ in range(2):
        shrink(project)


def test_the_output_replaces_only_an_earlier_one(built, tmp_path_factory):
    built.write({"config.h": "#define A 1\n", "empty.h": "", "notes.debug": "Mine.",
                 "list.keep": "Mine.", "list2.hide": "Mine."})
    for name in ("Makefile", "config.h", "empty.h", "notes", "list", "list2"):
        assert "not what this command writes" in shrink_error(built, output=name, status=2)
    temporary = tmp_path_factory.mktemp("elsewhere") / "made-by-mktemp"
    temporary.touch()
    shrink(built, output=temporary)
