"""For tests of recorded builds: running record and shrink, and small programs to run them on."""
import json
import os
import re
import resource
import subprocess

from support import ENVIRONMENT, HANG_SECONDS, TARE, run_tare, run_tool, tare_json

# With no time, shrink takes its main steps in one leap, and with plenty it tries everything.
# Neither result depends on the machine's speed.
LEAP = "1ms"
THOROUGH = "1h"
LTO = "link-time optimisation"

PROGRAM = {
    "main.c": """
        #include <stdio.h>
        int scale(int);
        int main(int count, char **words) { printf("%d\\n", scale(count + 5)); return !words; }
    """,
    "scale.c": """
        #ifndef FACTOR
        #define FACTOR 7
        #endif
        int scale(int x) { return x * FACTOR; }
        int unused(int x) { return x * x * x + 1; }
    """,
}
BUILD = "gcc -c main.c scale.c && gcc main.o scale.o -o app"
PASSES = 'test "$(./app)" = 42'


def record(project, script, *options, **more):
    """Records a shell script, and returns what tare and the script print on standard error."""
    return run_tare("record", *options, "--", "sh", "-ec", script, cwd=project.root, **more).stderr


def steps(project, kind):
    """The recorded steps of a kind, with their lists of words filled in."""
    recording = json.loads((project / ".tare/recording.json").read_text())
    return [{**step, **{key: recording["lists"][step[key]] for key in ("flags", "environment")}}
            for step in recording["steps"] if step["kind"] == kind]


def compiled(project):
    return sorted(os.path.basename(step["source"]) for step in steps(project, "compile"))


def shrink(project, *args, output="small", limit=LEAP, **options):
    """Returns the report, whose size must be that of the file and no more than stripping gives."""
    # A slow run prints its progress, so standard error may hold anything.
    report = tare_json("shrink", "-o", output, "--time-limit", limit, *args, cwd=project.root,
                       warns=None, **options)
    assert (project / output).stat().st_size == report["after"]["file_bytes"]
    assert report["after"]["file_bytes"] <= report["stripped"]["file_bytes"]
    return report


def shrink_error(project, *args, status, output="small", **options):
    """Returns the line with which shrink fails, having written nothing."""
    before = tree(project, "--test" in args)
    result = run_tare("shrink", "-o", output, "--time-limit", LEAP, *args, cwd=project.root,
                      status=status, **options)
    assert result.stdout == "" and tree(project, "--test" in args) == before
    return result.stderr.splitlines()[-1]


def run_with_room(project, room, *args):
    """Runs tare where no file may grow beyond `room` bytes. Its children may lift that limit."""
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    return subprocess.run(
        [TARE, *args], cwd=project.root, env=ENVIRONMENT, capture_output=True, text=True,
        timeout=HANG_SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, most)))


def run_into_closed_pipe(project, stream, *args):
    """Runs tare with nobody to read its "stdout" or its "stderr"."""
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: pipe}
        return subprocess.run([TARE, *args], cwd=project.root, env=ENVIRONMENT, text=True,
                              timeout=HANG_SECONDS, **streams)


def workspace_files(project):
    return sorted(name for name in os.listdir(project / ".tare") if not name.endswith("lock"))


def taken(report):
    return ", ".join(step["name"] for step in report["steps"])


def tree(project, is_tested=False):
    """Every file outside .tare/, with its bytes, mode and time. A test gives `app` a new time."""
    return {path: (path.read_bytes(), path.stat().st_mode,
                   None if is_tested and path.name == "app" else path.stat().st_mtime_ns)
            for path in project.root.rglob("*") if path.is_file() and ".tare" not in path.parts}


def behaviour(project, *command):
    result = subprocess.run(command, cwd=project.root, env=ENVIRONMENT, capture_output=True,
                            text=True, timeout=HANG_SECONDS)
    return result.returncode, result.stdout


def exports(path):
    """The name with its version, the type, and for data the size. Versions themselves are ABS."""
    pattern = r"^ *\d+: \w+ +(\w+) (\w+) +\w+ +\w+ +\d+ (\S+)$"
    listing = run_tool("readelf", "--dyn-syms", "-W", path)
    return sorted((name, kind, size if kind == "OBJECT" else "")
                  for size, kind, name in re.findall(pattern, listing, re.M))


def needed(path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run_tool("readelf", "-dW", path))


def program_headers(path):
    """The flags of each type of header; for LOAD, of the last."""
    pattern = r"^  (\S+) +0x\w+ 0x\w+ 0x\w+ 0x\w+ 0x\w+ ([RWE ]{3}) "
    return {kind: flags.replace(" ", "")
            for kind, flags in re.findall(pattern, run_tool("readelf", "-lW", path), re.M)}
