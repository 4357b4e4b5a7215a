"""For tests of `tare fix`: running it on a project, and holding its patch to every promise."""
import re

from recorded import LEAP, behaviour, exports, record, tree
from support import run_tare, tare_json

STRICT = "-Wall -Wextra -Werror"
C_OF = {"g++": "gcc", "clang++-19": "clang-19"}
PATCH = "test.patch"
# Enough numbers for a copy to cost more than any padding.
NUMBERS = ", ".join(str(number * number % 251) for number in range(1, 65))
TABLE = "{" + NUMBERS + "}"
PRINTF = 'extern "C" int printf(const char *, ...);\n'


def program(compiler, flags, *sources, link=""):
    """A script that compiles the sources one by one, and links them into `app`."""
    objects = " ".join(re.sub(r".*/|\.\w+$", "", source) + ".o" for source in sources)
    return (f"{compiler} {STRICT} {flags} -c {' '.join(sources)}\n"
            f"{compiler} {flags} {objects} {link} -o app\n")


def table_users(header="table.h", suffix="cpp"):
    """Two sources that each keep a copy of the header's `table`."""
    return {
        f"main.{suffix}": f"""
            #include "{header}"
            #include <stdio.h>
            int other(int);
            int main(int count, char **words) {{
              printf("%d %d\\n", table[count], other(count));
              return !words;
            }}
        """,
        f"other.{suffix}": f"""
            #include "{header}"
            int other(int at) {{ return table[at + 7]; }}
        """,
    }


def run_fix(project, *args, target="app", limit=LEAP, folder="", **options):
    """Returns the report, with its lists by name."""
    # A slow run prints its progress, so standard error may hold anything.
    report = tare_json("fix", project / target, "-o", project / folder / PATCH, "--time-limit",
                       limit, *args, cwd=project / folder, warns=None, **options)
    return report | {key: {entry["name"]: entry for entry in report[key]}
                     for key in ("fixed", "skipped")}


def fix_error(project, *args, status):
    """Returns the line with which fix fails, having written nothing."""
    before = tree(project, "--test" in args)
    result = run_tare("fix", "-o", "out.patch", "--time-limit", LEAP, *args, cwd=project.root,
                      status=status)
    assert result.stdout == "" and tree(project, "--test" in args) == before
    return result.stderr.splitlines()[-1]


def fix(project, script, *args, target="app", programs=("./app",), libraries=(), **options):
    """Records a build, fixes it, and builds it again with the patch. Returns the report."""
    def observe():
        return ([behaviour(project, command) for command in programs],
                [exports(project / library) for library in libraries])

    record(project, script)
    (project / PATCH).unlink(missing_ok=True)
    files, before = tree(project), observe()
    assert all(status == 0 and output for status, output in before[0]), before
    size = (project / target).stat().st_size
    report = run_fix(project, *args, target=target, **options)
    assert {path: state for path, state in tree(project).items() if path.name != PATCH} == files
    report["diff"] = (project / PATCH).read_bytes()
    assert bool(report["diff"]) == bool(report["fixed"])
    assert all(entry["reason"] for entry in report["skipped"].values())
    if not report["fixed"]:
        assert report["after"] == report["before"]
        return report
    project.run("git apply", PATCH)
    assert "warning" not in record(project, script)
    assert observe() == before
    assert report["after"]["loaded_bytes"] < report["before"]["loaded_bytes"]
    assert report["after"]["stripped_bytes"] <= report["before"]["stripped_bytes"]
    if not target.endswith(".a"):
        assert report["before"]["file_bytes"] == size
        assert report["after"]["file_bytes"] == (project / target).stat().st_size
    assert remedies(run_fix(project, *args, target=target, **options)) == {}
    return report


def remedies(report):
    return {name: entry["remedy"] for name, entry in report["fixed"].items()}


def reason(report, name):
    assert name not in report["fixed"]
    return report["skipped"][name]["reason"]


def changed_lines(report):
    return [line for line in report["diff"].decode("latin-1").split("\n")
            if line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- "))]


def replaced(files, *changes):
    """The files after edits by hand, each given as the file, its old text and its new text."""
    files = dict(files)
    for name, old, new in changes:
        assert old in files[name]
        files[name] = files[name].replace(old, new)
    return files
