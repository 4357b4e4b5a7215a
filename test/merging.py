"""For tests of merge: building a folder of sources apart and merged, and comparing the two."""
import re
import shlex
import subprocess
from collections import Counter

from recorded import record
from support import C_COMPILERS, ENVIRONMENT, Project, run_tare, tare_json


def words_in(project, name):
    return shlex.split((project / name).read_text()) if (project / name).exists() else []


def compiles(project, compiler):
    """As in merge-cases/: the sources in name order, at -O1, each with its own FILE.flags."""
    return [[compiler, "-O1", *words_in(project, f"{path.name}.flags"), "-c", path.name]
            for path in sorted(project.root.iterdir()) if path.suffix in (".c", ".S", ".cpp")]


def record_case(project, compiler="gcc"):
    """Records the build of `app`, and returns what that prints."""
    commands = compiles(project, compiler)
    objects = [command[-1].rpartition(".")[0] + ".o" for command in commands]
    commands.append([compiler, *objects, *words_in(project, "link.flags"), "-o", "app"])
    record(project, "\n".join(map(shlex.join, commands)))
    return project.run("./app")


def merge(project, *args, **options):
    """Returns the report, with the merged file as its `text`."""
    # A slow run prints its progress, so standard error may hold anything.
    report = tare_json("merge", "-o", "merged.c", *args, cwd=project.root, warns=None, **options)
    return {**report, "text": (project / "merged.c").read_text("latin-1")}


def merge_error(project, *args, status=3):
    """Returns the line with which merge fails, having written nothing."""
    result = run_tare("merge", "-o", "merged.c", *args, cwd=project.root, status=status)
    assert result.stdout == "" and not (project / "merged.c").exists()
    return result.stderr.splitlines()[-1]


def attempt(project, *command):
    return subprocess.run(command, cwd=project.root, env=ENVIRONMENT, capture_output=True,
                          encoding="latin-1")


def alone(project, report):
    """A project that holds only the merged file."""
    return Project(project / "alone").write({"merged.c": report["text"].encode("latin-1")})


def build_merged(project, report, *flags, compiler="gcc"):
    """Builds it alone, as alone/app. Returns the compiler's process."""
    return attempt(alone(project, report), compiler, *report["compile_flags"], *flags, "merged.c",
                   *report["link_flags"], "-o", "app")


def warnings_in(text):
    return Counter(re.findall(r"warning: .*?(\[-W\S+\])?$", text, re.M))


def run_merged(project, report, *flags, compiler="gcc"):
    """Returns what it prints. It must have no warning that the separate units lack."""
    built = build_merged(project, report, "-Wall", *flags, compiler=compiler)
    assert built.returncode == 0, built.stderr
    new = warnings_in(built.stderr)
    for command in compiles(project, compiler) if new else []:
        new -= warnings_in(attempt(project, *command, "-Wall", *flags, "-o/dev/null").stderr)
    assert not new, built.stderr
    return project.run("alone/app")


def assert_same_behaviour(project, *args, recorded_with="gcc", compilers=C_COMPILERS):
    """Records, merges and compares. Returns the report, with what is printed as its `output`."""
    expected = record_case(project, recorded_with)
    report = merge(project, *args)
    for compiler in compilers:
        assert run_merged(project, report, compiler=compiler) == expected, compiler
    return {**report, "output": expected}


def new_names(report):
    return sorted(rename["to"] for rename in report["renamed"])
