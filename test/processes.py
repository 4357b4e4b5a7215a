"""For tests that signal a run of tare: starting it, and finding all its processes."""
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from support import ENVIRONMENT, HANG_SECONDS, TARE


def wait_until(predicate):
    deadline = time.monotonic() + HANG_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def reset_signal_dispositions():
    """A shell ignores these in its background jobs, and tare would inherit that."""
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def start_tare(project, *args, env=None):
    """Starts tare as the leader of a process group. Its descendants inherit a marker."""
    return subprocess.Popen(
        [TARE, *map(str, args)], cwd=project.root, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True,
        env={**ENVIRONMENT, "RUN_MARKER": str(project.root), **(env or {})},
        preexec_fn=reset_signal_dispositions)


def find_processes(project):
    """Maps the id of each live process that `start_tare` led to, to its name."""
    marker = os.fsencode(f"RUN_MARKER={project.root}")
    names = {}
    for directory in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if marker in (directory / "environ").read_bytes().split(b"\0"):
                names[int(directory.name)] = (directory / "comm").read_text().strip()
    return names


def signal_processes(project, number, name=None):
    for process_id, process_name in find_processes(project).items():
        if name in (None, process_name):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process_id, number)


def kill_all_processes(project):
    """As when a container is killed: no process gets to clean up."""
    signal_processes(project, signal.SIGSTOP)
    signal_processes(project, signal.SIGKILL)
    wait_until(lambda: not find_processes(project))
