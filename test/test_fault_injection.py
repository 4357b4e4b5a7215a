"""Signals tare at each step of its journal, and checks the tree without running tare again.

The seed chooses which process gets each signal. TARE_SEEDS=N repeats the test with N seeds.
"""
import itertools
import os
import random
import shutil
import signal
import time

import pytest

from fixing import TABLE, table_users
from processes import find_processes, signal_processes, start_tare, wait_until
from recorded import LEAP, record
from support import CHECKOUT, HANG_SECONDS, Project

FILES = {
    **table_users(suffix="c"),
    "table.h": f"static const int table[] = {TABLE};\n",
    "Makefile": """
        check: dist/app
        \ttest "$$(dist/app)" = "4 81"
        app: main.o other.o
        \t$(CC) $^ -o $@
        main.o other.o: table.h
        dist/app: app
        \tmkdir -p dist && cp app $@.new && mv $@.new $@
    """}
DAEMON = "setsid sleep 1000 >/dev/null 2>&1 &"
TEST = f"{DAEMON} make check"
COMMANDS = {
    "record": ["record", "--compile-commands", "out.json", "--", "sh", "-c",
               f"{DAEMON} make -B app; kill $!"],
    "shrink": ["shrink", "-o", "out", "--time-limit", LEAP, "--test", TEST],
    "merge": ["merge", "app", "-o", "out.c", "--test", TEST],
    "fix": ["fix", "-o", "out.patch", "--time-limit", LEAP, "--apply"],
}


@pytest.fixture(scope="module")
def preload_library(new_project):
    return new_project({}).build("pause.so", "gcc -shared -fPIC -Wall -Werror",
                                 CHECKOUT / "test/pause_at_step.c")


def read_tree(project, has_stable_build_products):
    """The contents and modes, without what `make check` derives from the target."""
    derived_names = {".tare", "dist"} | (
        set() if has_stable_build_products else {"app", "main.o", "other.o"})
    return {path.name: (path.read_bytes(), path.stat().st_mode)
            for path in project.root.iterdir() if path.name not in derived_names}


def send_signal(run, project, number, recipient):
    if recipient == "process":
        run.send_signal(number)
    elif recipient == "group":
        os.killpg(run.pid, number)
    else:
        signal_processes(project, number, recipient)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TARE_SEEDS", "1"))))
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT, signal.SIGKILL],
                         ids=lambda number: number.name)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_signal_at_any_step_leaves_a_sound_tree(tmp_path, preload_library, command, number, seed):
    generator = random.Random(f"{command} {number} {seed}")
    recipients = ["process", "group"] + ["worker", "supervisor"] * (number == signal.SIGKILL)
    project = Project(tmp_path / "project").write(FILES)
    record(project, "make")
    template = shutil.copytree(project.root, tmp_path / "template")
    original_tree = read_tree(project, command != "record")
    temporary_directory = Project(tmp_path / "tmp").root
    interrupted_trees = []
    for step in itertools.count(1):
        shutil.rmtree(project.root)
        shutil.copytree(template, project.root)
        inode = (project / "app").stat().st_ino
        control = Project(tmp_path / f"control-{step}")
        run = start_tare(project, *COMMANDS[command], env={
            "LD_PRELOAD": str(preload_library), "PAUSE_PROJECT": str(project.root),
            "PAUSE_CONTROL": str(control.root), "PAUSE_STEP": str(step),
            "TMPDIR": str(temporary_directory),
            "ASAN_OPTIONS": "verify_asan_link_order=0"})
        wait_until(lambda: (control / "paused").exists() or run.poll() is not None)
        if not (control / "paused").exists():
            assert run.returncode == 0, run.communicate()
            break
        recipient = generator.choice(recipients)
        send_signal(run, project, number, recipient)
        time.sleep(0.05)
        (control / "resume").touch()
        errors = run.communicate(timeout=HANG_SECONDS)[1]
        wait_until(lambda: not find_processes(project))
        context = f"step {step}, {recipient}: {errors}"
        interrupted_trees.append((context, read_tree(project, command != "record")))
        if command != "record":
            assert (project / "app").stat().st_ino == inode, context
            assert not os.listdir(temporary_directory), context
        assert not [name for name in os.listdir(project / ".tare")
                    if name.startswith(("journal", "committed", "backup"))], context
        project.run("make check")
        assert (project / "dist/app").read_bytes() == (project / "app").read_bytes(), context
    completed_tree = read_tree(project, command != "record")
    assert completed_tree != original_tree and len(interrupted_trees) >= 8
    for context, interrupted_tree in interrupted_trees:
        # The build id of a result covers the path of the scratch directory.
        if command == "shrink" and interrupted_tree.keys() == completed_tree.keys():
            interrupted_tree.update({name: completed_tree[name] for name in ("out", "out.debug")})
        assert interrupted_tree in (original_tree, completed_tree), context
