"""What `tare record` keeps of a build, and what it leaves out."""
import json
import os
import shutil
import signal
import subprocess
import tempfile

import pytest

from recorded import (BUILD, PROGRAM, compiled, record, run_into_closed_pipe, run_with_room, steps,
                      workspace_files)
from support import ENVIRONMENT, HANG_SECONDS, TARE, Project, run_tare, tare_error


@pytest.fixture
def program(project):
    return project.write(PROGRAM)


def outputs(project, kind):
    return sorted(os.path.relpath(step["output"], project.root) for step in steps(project, kind))


def test_the_build_runs_unchanged(program):
    script = f'{BUILD}; echo "$1 $CHOICE"; echo complaint >&2'
    program.run("sh -ec", script)
    plain = (program / "app").read_bytes()
    (program / "app").unlink()
    result = run_tare("record", "--", "sh", "-ec", script, "sh", "two words", cwd=program.root,
                      env={"CHOICE": "kept"})
    assert result.stdout == "two words kept\n"
    assert result.stderr == "complaint\ntare: recorded 2 compiles and 1 link; targets: app\n"
    assert (program / "app").read_bytes() == plain
    assert (program / ".tare/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("script, status", [
    ("exit 7", 7), ("kill -TERM $$", 128 + signal.SIGTERM), ("gcc -c missing.c", 1)])
def test_the_status_is_the_builds_and_finished_steps_stay(program, script, status):
    record(program, f"gcc -c scale.c; {script}", status=status)
    assert compiled(program) == ["scale.c"]


def test_a_missing_command(project):
    assert "no-such-tool" in tare_error("record", "--", "no-such-tool", status=127,
                                        cwd=project.root)
    assert "tare record -- make" in tare_error("record", cwd=project.root)


def test_nothing_compiled_says_to_clean(program):
    assert "clean first" in record(program, "true")
    assert not (program / ".tare/recording.json").exists()
    record(program, BUILD)
    before = (program / ".tare/recording.json").read_bytes()
    assert "clean first" in record(program, "true")
    assert (program / ".tare/recording.json").read_bytes() == before


def test_objects_from_before_the_recording_are_pointed_out(program):
    program.run("gcc -c scale.c")
    message = record(program, "gcc -c main.c; gcc main.o scale.o -o app")
    assert "scale.o" in message and "clean first" in message


def test_a_parallel_build_with_absolute_paths_and_no_environment(project):
    names = [f"u{number}" for number in range(12)]
    project.write({f"{name}.c": f"int {name};" for name in names}).write({
        "main.c": "int main(void) { return 0; }",
        "Makefile": f"app: main.o {' '.join(name + '.o' for name in names)}\n\t$(CC) $^ -o $@\n"})
    record(project, "env -i PATH=/usr/bin make -j8 CC=/usr/bin/gcc")
    assert compiled(project) == sorted(f"{name}.c" for name in names + ["main"])
    [link] = steps(project, "link")
    assert ({each["digest"] for each in link["inputs"]}
            == {step["digest"] for step in steps(project, "compile")})


def test_an_incremental_build_updates_the_recording(program):
    program.write({"extra.c": "int extra;", "Makefile": "app: main.o scale.o $(MORE)\n"
                                                        "\t$(CC) $^ -o $@\n"})
    record(program, "make MORE=extra.o")
    (program / "extra.c").unlink()
    assert "1 compile and 1 link" in record(program, "rm scale.o; make CFLAGS=-DFACTOR=2")
    assert {step["source"]: step["flags"] for step in steps(program, "compile")} == {
        "main.c": [], "scale.c": ["-DFACTOR=2"]}
    assert outputs(program, "link") == ["app"]


def test_calls_that_make_no_object_are_left_out(program):
    program.write({"conftest.c": "int main(void) { return 0; }", "all.h": "int scale(int);"})
    record(program, f"""
        gcc conftest.c -o conftest; rm conftest*
        gcc --version; gcc -E main.c; gcc -S main.c; gcc -MM main.c
        gcc -fsyntax-only main.c; gcc -print-file-name=libc.a; gcc all.h; ld --version
        gcc -c scale.c -o /dev/null; gcc -xc -c /dev/null -o empty.o; gcc -xc -c - </dev/null
        gcc -c missing.c || true; {BUILD}""")
    assert compiled(program) == ["main.c", "scale.c"]
    assert outputs(program, "link") == ["app"]


def test_a_project_in_shared_memory_is_no_device():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        project = Project(folder).write(PROGRAM)
        record(project, BUILD)
        assert compiled(project) == ["main.c", "scale.c"]


def test_no_secret_is_stored(program):
    record(program, BUILD, env={"API_TOKEN": "hunter2", "CFLAGS_KEY": "hunter2", "CPATH": "inc"})
    for path in (program / ".tare").iterdir():
        assert b"hunter2" not in path.read_bytes() and b"API_TOKEN" not in path.read_bytes()
    assert "CPATH=inc" in steps(program, "compile")[0]["environment"]


@pytest.mark.parametrize("compiler", ["ccache gcc", "ccache /usr/bin/gcc",
                                      "PATH=/usr/lib/ccache:$PATH gcc", "/usr/lib/ccache/gcc"])
def test_ccache_is_seen_through_on_a_miss_and_on_a_hit(program, compiler):
    cache = f"export CCACHE_DIR={program / 'cache'}"
    for _ in range(2):
        shutil.rmtree(program / ".tare", ignore_errors=True)
        record(program, f"{cache}; {compiler} -c main.c; {compiler} -c scale.c;"
                        f"{compiler} main.o scale.o -o app")
        assert compiled(program) == ["main.c", "scale.c"]
        assert {step["tool"] for step in steps(program, "compile") + steps(program, "link")} == {
            "/usr/bin/gcc"}
    assert "direct_cache_hit\t2" in program.run("sh -c", f"{cache}; ccache --print-stats")


def test_a_compiler_in_a_folder_with_an_equals_sign(program):
    (program / "os=linux").mkdir()
    (program / "os=linux/cc").symlink_to(shutil.which("clang-19"))
    record(program, "./os=linux/cc -fno-integrated-cc1 -c scale.c")
    assert compiled(program) == ["scale.c"]


def test_compile_commands_make_the_same_objects(program):
    record(program, "mkdir out; cd out; gcc -O1 -MMD '-DFACTOR=(1 + 2)' -c ../scale.c -o s.o;"
                    "gcc ../main.c s.o -lm -o app", "--compile-commands", "during.json")
    run_tare("record", "--compile-commands", "after.json", cwd=program.root)
    entries = json.loads((program / "during.json").read_text())
    assert entries == json.loads((program / "after.json").read_text())
    assert [entry["file"] for entry in entries] == [str(program / name)
                                                    for name in ("scale.c", "main.c")]
    original = (program / "out/s.o").read_bytes()
    (program / "out/s.o").unlink()
    for entry in entries:
        Project(entry["directory"]).run("", *entry["arguments"])
    assert (program / "out/s.o").read_bytes() == original


def test_a_sanitized_program_still_runs_in_the_build(program):
    record(program, "gcc -fsanitize=leak main.c scale.c -o app; ./app")


def test_compile_commands_replace_only_earlier_ones(program):
    record(program.write({"Makefile": "all:\n"}), BUILD, "--compile-commands", "commands.json")
    run_tare("record", "--compile-commands", "commands.json", cwd=program.root)
    for name in ("Makefile", "main.c", "app"):
        before = (program / name).read_bytes()
        assert "overwrite" in tare_error("record", "--compile-commands", name, cwd=program.root)
        assert (program / name).read_bytes() == before


def test_a_full_disk_leaves_the_recording_as_it_was(program):
    record(program, "gcc -c scale.c")
    before = (program / ".tare/recording.json").read_bytes()
    run = run_with_room(program, len(before), "record", "--", "sh", "-c",
                        f"ulimit -S -f unlimited; {BUILD}")
    assert run.returncode == 2 and "recording.json: cannot be written" in run.stderr
    assert (program / ".tare/recording.json").read_bytes() == before
    assert workspace_files(program) == [".gitignore", "recording.json"]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_loses_no_step(program, stream):
    run = run_into_closed_pipe(program, stream, "record", "--", "sh", "-c", f"{BUILD}; echo done")
    assert run.returncode == (128 + signal.SIGPIPE if stream == "stdout" else -signal.SIGPIPE)
    assert compiled(program) == ["main.c", "scale.c"] and outputs(program, "link") == ["app"]


SANDBOX = """
    #include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int count, char **words) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        struct sock_fprog filter = {4, rules};
        return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
               prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
    }
"""


def test_without_ptrace_the_build_does_not_start(program):
    sandbox = program.write({"sandbox.c": SANDBOX}).build("sandbox", "gcc sandbox.c")
    # The leak checker of a sanitized tare needs ptrace too.
    run = subprocess.run([sandbox, TARE, "record", "--", "sh", "-c", BUILD], cwd=program.root,
                         env={**ENVIRONMENT, "LSAN_OPTIONS": "detect_leaks=0"},
                         capture_output=True, text=True, timeout=HANG_SECONDS)
    assert run.returncode == 3 and "Recording needs ptrace" in run.stderr
    assert not list(program.root.glob("*.o")) and workspace_files(program) == [".gitignore"]


def test_recording_with_empty_paths_is_still_read(project):
    record(project.write(PROGRAM), BUILD)
    stored = json.loads((project / ".tare/recording.json").read_text())
    stored["steps"][0].update(directory="", source="")
    project.write({".tare/recording.json": json.dumps(stored)})
    record(project, "gcc -c scale.c", "--compile-commands", "commands.json")
    assert json.loads((project / "commands.json").read_text())
