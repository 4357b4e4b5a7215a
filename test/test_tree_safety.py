"""What a build tool, another command or another user sees during and after a run."""
import os
import shutil
import signal
import stat
import subprocess

import pytest

from fixing import TABLE, table_users
from processes import find_processes, start_tare, wait_until
from recorded import BUILD, LEAP, PASSES, PROGRAM, THOROUGH, record, shrink
from support import ENVIRONMENT, HANG_SECONDS, TARE, Project, run_tare, tare_json

NOBODY = 65534
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
MAKEFILE = """
    dist/app: app
    \tmkdir -p dist && cp app $@
    app: main.c scale.c Makefile
    \t$(CC) $(filter %.c,$^) -o $@
    result.ok: app
    \ttest "$$(./app)" = 42 && touch $@
"""
TABLE_PROJECT = {**table_users(suffix="c"), "table.h": f"static const int table[] = {TABLE};\n"}


@pytest.fixture
def built(project):
    record(project.write({**PROGRAM, "Makefile": MAKEFILE}), "make")
    return project


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def run_with_tmpfs(project, size, directory, script):
    """Runs `script` in a mount namespace in which `directory` is a new file system."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    (project / directory).mkdir()
    return project.run("unshare -rm sh -ec", f"mount -t tmpfs -o size={size} none {directory}\n"
                                             f"tare() {{ '{TARE}' \"$@\"; }}\n{script}")


def test_a_test_whose_result_make_caches_runs_for_every_candidate(project):
    project.write({**PROGRAM, "Makefile": MAKEFILE, "scale.c": """
        #ifdef __OPTIMIZE_SIZE__
        int scale(int x) { return x; }
        #else
        int scale(int x) { return x * 7; }
        #endif
    """})
    record(project, "make result.ok")
    assert shrink(project, "--test", "make result.ok && ./app")["tested"]
    assert project.run("./small") == "42\n"


def test_libtools_proxies_and_hard_links_are_new_for_every_candidate(project):
    project.write({**PROGRAM, "app": '#!/bin/sh\nexec .libs/app\n', "Makefile": """
        .libs/app:
        \tmkdir .libs; $(CC) main.c scale.c -o $@; ln $@ alias; chmod +x app
        sizes.log: app
        \tstat -c %s alias >>$@
    """})
    record(project, "make")
    report = shrink(project, "app", "--test", "make sizes.log && ./app")
    assert (project / "sizes.log").read_text().split()[-1] == str(report["after"]["file_bytes"])
    assert (project / "alias").samefile(project / ".libs/app")


def test_cmake_installs_every_candidate_and_then_the_original(project):
    project.write({**PROGRAM, "install.cmake": "file(INSTALL app DESTINATION stage TYPE PROGRAM)"})
    record(project, BUILD)
    report = shrink(project, "--test", "cmake -P install.cmake && stage/app")
    assert report["tested"]
    assert (project / "stage/app").read_bytes() == (project / "small").read_bytes()
    project.run("cmake -P install.cmake")
    assert (project / "stage/app").read_bytes() == (project / "app").read_bytes()


def test_ninja_keeps_a_candidate_whose_link_has_a_depfile(project):
    project.write({**PROGRAM, "build.ninja": """
        rule link
          command = gcc $in -o $out && echo $out: $in >$out.d
          depfile = $out.d
          deps = gcc
        build app: link main.c scale.c
    """})
    record(project, "ninja")
    assert shrink(project, "--test", "ninja && ./app")["tested"]
    assert "no work to do" in project.run("ninja")


def test_the_original_returns_before_a_killed_runs_test_has_ended(built):
    original = (built / "app").read_bytes()
    run = start_tare(built, "shrink", "-o", "small", "--test", "./app && exit; "
                     "trap 'cp app seen; exit 1' TERM; touch ready; sleep 1000")
    wait_until((built / "ready").exists)
    run.kill()
    run.communicate(timeout=HANG_SECONDS)
    assert (built / "seen").read_bytes() == original


@pytest.mark.parametrize("test, status", [("make && dist/app", 0), ("make; dist/app; true", 1)])
def test_the_next_make_rebuilds_what_a_test_derived(built, test, status):
    inode = (built / "app").stat().st_ino
    shrink(built, "--test", test, status=status)
    built.run("make")
    assert (built / "dist/app").read_bytes() == (built / "app").read_bytes()
    assert (built / "app").stat().st_ino == inode


@pytest.mark.parametrize("name, expression", [("scale.c", "s/FACTOR 7/FACTOR 2/"),
                                              ("Makefile", "s/(CC)/& -DFACTOR=2/")])
def test_a_file_saved_during_a_test_still_triggers_its_rebuild(built, name, expression):
    run_tare("shrink", "-o", "small", "--time-limit", LEAP, "--test",
             f"make; ./app && exit; sed -i '{expression}' {name}; false", cwd=built.root,
             status=3 if name == "scale.c" else 0)
    built.run("make")
    assert built.run("dist/app") == "12\n"


@pytest.mark.parametrize("cleanup", ["rm -rf build", "rm -rf build .tare"])
def test_the_original_returns_after_a_test_deleted_its_directory(project, cleanup):
    record(project.write(PROGRAM), "mkdir build; gcc main.c scale.c -o build/app")
    target = project / "build/app"
    target.chmod(0o750)
    os.setxattr(target, "user.origin", b"build")
    contents = target.read_bytes()
    shrink(project, "--test", f"build/app && {cleanup}", status=1)
    assert (target.read_bytes(), get_mode(target)) == (contents, 0o750)
    assert os.getxattr(target, "user.origin") == b"build"


def test_a_target_on_another_file_system_keeps_its_inode(project):
    output = run_with_tmpfs(project.write(PROGRAM), "5m", "build", f"""
        tare record -- gcc main.c scale.c -o build/app; ln build/app build/alias
        stat -c '%i %h' build/app
        tare shrink -o small --time-limit {LEAP} --test build/app >/dev/null
        stat -c '%i %h' build/app; ls -A build""")
    before, after, *names = output.splitlines()
    assert before == after and names == ["alias", "app"]


def test_a_full_scratch_disk_keeps_the_best_result(project):
    project.write({**PROGRAM, "ballast.c": "const char ballast[100000] = {1};\n"})
    record(project, "gcc -c *.c; gcc *.o -o app")
    # The launcher fills the disk as the search reaches link-time optimization.
    project.write({"launcher": '#!/bin/sh\ncase "$*" in *-flto*) cat /dev/zero >scratch/filler;; '
                               'esac\nexec "$@"\n'})
    output = run_with_tmpfs(project, "4m", "../" + project.root.name + "-scratch", f"""
        ln -s ../{project.root.name}-scratch scratch; chmod +x launcher
        export TMPDIR=scratch
        tare shrink -o small -j1 --time-limit {THOROUGH} --launcher ./launcher 2>&1""")
    assert "the disk is full" in output or "No space left" in output
    assert project.run("./small") == "42\n" and (project / "small").stat().st_size < 50_000


def test_scratch_files_are_outside_the_tree_and_bounded(project, tmp_path_factory):
    temporary_directory = tmp_path_factory.mktemp("scratch")
    project.write({**PROGRAM, "ballast.c": "__attribute__((used)) char ballast[500000] = {1};\n",
                   "launcher": f'#!/bin/sh\ndu -sk {temporary_directory} 2>/dev/null >>usage.log\n'
                               'exec "$@"\n'})
    (project / "launcher").chmod(0o755)
    record(project, "gcc -c *.c; gcc *.o -Wl,-u,ballast -o app")
    report = shrink(project, "-j1", "--launcher", "./launcher", limit=THOROUGH,
                    env={"TMPDIR": str(temporary_directory)})
    peak_kib = max(int(line.split()[0]) for line in (project / "usage.log").open())
    # Each candidate that compiles has an object, a linked file and a stripped one, of 500 kB each.
    assert report["tried"] > 25 and 500 < peak_kib < 750 * report["tried"]
    assert not os.listdir(temporary_directory)


def test_a_temporary_directory_inside_the_tree_is_not_used(project):
    project.write({**TABLE_PROJECT, "tmp/.keep": ""})
    record(project, "gcc -c *.c; gcc *.o -o app")
    run_tare("fix", "--time-limit", LEAP, "--test", "./app && ! find . -name '*.c' | grep /.*/",
             cwd=project.root, env={"TMPDIR": str(project / "tmp")})


def test_a_test_gets_sigterm_and_then_sigkill_in_any_session(built):
    built.write({"test.sh": """
        trap 'echo once >>cleaned; exit 1' TERM
        setsid sh -c 'trap "" TERM; touch ready; sleep 1000' &
        sleep 1000
    """})
    run = start_tare(built, "shrink", "-o", "small", "--test", "sh test.sh")
    wait_until((built / "ready").exists)
    run.send_signal(signal.SIGINT)
    assert run.wait(HANG_SECONDS) == -signal.SIGINT and not find_processes(built)
    assert (built / "cleaned").read_text() == "once\n"


def test_other_commands_read_the_original_during_a_test(built):
    def read_results():
        run_tare("snapshot", "app", "-o", "app.snapshot", cwd=built.root)
        return [(built / "app.snapshot").read_bytes(), tare_json("size", built / "link"),
                tare_json("waste", "app", cwd=built.root), tare_json("flags", built / "app")]

    (built / "link").symlink_to("app")
    expected = read_results()
    size = (built / "app").stat().st_size
    run = start_tare(built, "shrink", "-o", "small", "--time-limit", LEAP, "--test-timeout", "1h",
                     "--test", f"./app || exit; test $(stat -c %s app) = {size} || {{ "
                     f"'{TARE}' size app --max-file {size - 1} && touch ready; "
                     "while test -e ready; do sleep 0.02; done; }")
    wait_until((built / "ready").exists)
    try:
        assert (built / "app").stat().st_size < size and read_results() == expected
    finally:
        (built / "ready").unlink()
    assert run.wait(HANG_SECONDS) == 0


def test_no_output_is_more_readable_than_its_input(project):
    project.write(TABLE_PROJECT)
    record(project, "chmod 600 table.h; gcc -c *.c; gcc *.o -o app; chmod 700 app")
    for command in (f"shrink -o out --time-limit {LEAP}", "merge app -o out.c", "fix -o out.patch",
                    "snapshot app -o out.snapshot", "size app --format html -o out.html",
                    "fix --check app --max-waste 1M -o out.txt",
                    "record --compile-commands out.json"):
        run_tare(*command.split(), cwd=project.root)
    outputs = [*project.root.glob("out*"), project / ".tare/recording.json"]
    assert len(outputs) >= 9 and {get_mode(path) for path in outputs} == {0o600, 0o700}


@requires_root
def test_setuid_never_passes_to_another_owner(project):
    record(project.write(PROGRAM), f"{BUILD}; chown {NOBODY}:{NOBODY} app; chmod 6750 app")
    shrink(project, "--test", f"stat -c '%a %u' app >>seen; {PASSES}")
    assert set((project / "seen").read_text().splitlines()) == {f"6750 {NOBODY}"}
    assert get_mode(project / "small") == 0o700 and get_mode(project / "app") == 0o6750


def test_apply_keeps_links_and_attributes_and_refuses_a_read_only_header(project):
    record(project.write(TABLE_PROJECT), "gcc -c *.c; gcc *.o -o app")
    header = project / "table.h"
    os.link(header, project / "alias.h")
    os.setxattr(header, "user.origin", b"vendor")
    header.chmod(0o444)
    assert "read-only" in run_tare("fix", "--apply", cwd=project.root, status=3).stderr
    header.chmod(0o640)
    run_tare("fix", "--apply", cwd=project.root)
    assert "extern" in (project / "alias.h").read_text() and header.samefile(project / "alias.h")
    assert (get_mode(header), os.getxattr(header, "user.origin")) == (0o640, b"vendor")


def test_check_mode_writes_nothing_in_the_tree(project):
    record(project.write(TABLE_PROJECT), "gcc -c *.c; gcc *.o -o app")
    for name in ("lock", "build.lock", ".gitignore"):
        (project / ".tare" / name).unlink()
    run_tare("fix", "--check", "app", cwd=project.root, status=1)
    assert os.listdir(project / ".tare") == ["recording.json"]


@pytest.mark.parametrize("command", [
    "fix --check app -o table.h", "fix --check db.json -o table.h",
    "fix --check db.json -o db.json", "fix --check db.json --format sarif -o table.h",
    "waste app -o .tare/recording.json", "shrink -o data.bin",
    "record --compile-commands data.json", "record --compile-commands platformio.ini"])
def test_an_output_never_replaces_an_input(project, command):
    project.write({**TABLE_PROJECT, "data.json": "[]", "platformio.ini": "[env]", "data.s": """
        .section .note.GNU-stack,"",%progbits
        .data
        .incbin "data.bin"
        .incbin "data.json"
    """})
    shutil.copy("/bin/true", project / "data.bin")
    record(project, "gcc -c *.c data.s; gcc *.o -o app", "--compile-commands", "db.json")
    path = project / command.split()[-1]
    contents = path.read_bytes()
    assert "overwrite" in run_tare(*command.split(), cwd=project.root, status=2).stderr
    assert path.read_bytes() == contents


@pytest.mark.parametrize("note", ["", "garbled"])
def test_a_backup_without_a_journal_is_kept(built, note):
    built.write({".tare/original": "the only copy", ".tare/original.path": note})
    assert "is kept as" in record(built, "true")
    assert [path.read_text() for path in (built / ".tare").glob("*.orig")] == ["the only copy"]


def test_recording_leaves_git_status_unchanged(project):
    project.write({**PROGRAM, ".gitignore": "app\n*.o\n"}).run("git init -q")
    expected = project.run("git status --porcelain")
    assert run_tare("record", "--", "git", "status", "--porcelain",
                    cwd=project.root).stdout == expected


@pytest.fixture(scope="module")
def signal_counter(new_project):
    """sigtimedwait takes a signal without a handler, so a tracer does not see it delivered."""
    return new_project({"count.c": """
        #include <signal.h>
        #include <stdio.h>
        int main(void) {
          sigset_t set;
          sigemptyset(&set);
          sigaddset(&set, SIGTERM);
          sigprocmask(SIG_BLOCK, &set, 0);
          puts("ready");
          fflush(stdout);
          int count = sigwaitinfo(&set, 0) > 0;
          while (sigtimedwait(&set, 0, &(struct timespec){0, 300000000}) > 0) ++count;
          printf("%d\\n", count);
        }"""}).build("count", "gcc count.c")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("script", ["exec {}", "{}; true"], ids=["child", "grandchild"])
def test_a_recorded_build_gets_each_signal_once(tmp_path, signal_counter, send, script):
    run = start_tare(Project(tmp_path), "record", "--", "sh", "-c", script.format(signal_counter))
    assert run.stdout.readline() == "ready\n"
    send(run.pid, signal.SIGTERM)
    assert run.stdout.read() == "1\n"
    run.wait(HANG_SECONDS)


def test_an_interrupted_recording_dies_of_sigint_as_its_build_does(project):
    run = start_tare(project, "record", "--", "sh", "-c", "echo ready; exec sleep 1000")
    assert run.stdout.readline() == "ready\n"
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(HANG_SECONDS) == -signal.SIGINT


def test_a_daemon_that_a_recorded_build_starts_can_still_open_files(project):
    project.write(PROGRAM)
    subprocess.run(
        [TARE, "record", "--", "sh", "-c",
         f"(while test ! -e go; do sleep 0.02; done; {BUILD}; echo $? >new; mv new status) &"],
        cwd=project.root, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        check=True, timeout=HANG_SECONDS)
    (project / "go").touch()
    wait_until((project / "status").exists)
    assert (project / "status").read_text() == "0\n"
