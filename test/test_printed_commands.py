"""Each command that tare prints is run by real shells, for file names that need quoting."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from fixing import TABLE
from recorded import BUILD, LEAP, PROGRAM, record
from support import ENVIRONMENT, HANG_SECONDS, TARE, run_tare

SHELLS = ["dash", "bash", "zsh"]
# One name for each quoting method, with all the characters that it must handle.
QUOTED_NAME = "-it's  \"$HOME\" \\n|*!%s é"
ESCAPED_NAME = "-a`b` it's \"$HOME\" \\n|*!%s\n\t\x1b[31m\u202e" + os.fsdecode(b"\xff1")
NAMES = pytest.mark.parametrize("name", [QUOTED_NAME, ESCAPED_NAME], ids=["quoted", "escaped"])


def run_command(command, directory, shell="dash"):
    assert command.isprintable()
    environment = {**ENVIRONMENT, "PATH": f"{Path(TARE).parent}:{os.environ['PATH']}"}
    result = subprocess.run([shell, "-c", command], cwd=directory, env=environment,
                            stdin=subprocess.DEVNULL, capture_output=True, errors="replace",
                            timeout=HANG_SECONDS)
    assert result.returncode == 0, f"{command}\n{result.stderr}"
    return result.stdout


def find_inline_commands(report, program="tare"):
    commands = re.findall(rf"`({program} [^`\n]*)`", report)
    assert commands, report
    return commands


def find_listed_command(report, program):
    return re.search(rf"^ *(\S*{program} .*)", report, re.M)[1]


@pytest.mark.parametrize("output_format", ["text", "markdown"])
@pytest.mark.parametrize("name", [QUOTED_NAME, ESCAPED_NAME, "app`1", "=ls", "newline\n\n"],
                         ids=ascii)
def test_overview_commands_name_the_same_file(samples, project, name, output_format):
    shutil.copy(samples["pie"], project / name)
    report = run_tare("--format", output_format, "--", name, cwd=project.root).stdout
    if output_format == "markdown":
        report = report.replace("\\|", "|")  # As a renderer does in a table cell.
    for command in find_inline_commands(report):
        # dash 0.5.11 lacks $'...', which only a trailing newline needs.
        for shell in SHELLS[name.endswith("\n"):]:
            run_command(command, project.root, shell)


def test_overview_commands_list_all_files_or_are_omitted(samples, project):
    names = [f"app{index}" for index in range(33)]
    for name in names:
        shutil.copy(samples["stripped"], project / name)
    for command in find_inline_commands(run_tare(*names[:32], cwd=project.root).stdout):
        assert command.split()[-32:] == names[:32]
        run_command(command, project.root)
    assert "`tare " not in run_tare(*names, cwd=project.root).stdout


@NAMES
def test_shrink_commands(project, name):
    project.write(PROGRAM)
    record(project, 'gcc -g -c main.c scale.c && gcc main.o scale.o -o "./$NAME"',
           env={"NAME": name})
    report = run_tare("shrink", f"./{name}", f"-o{name}.small", "--time-limit", LEAP,
                      cwd=project.root).stdout
    [compare_command] = find_inline_commands(report)
    run_command(compare_command, project.root)
    [debug_command] = find_inline_commands(report, "gdb")
    arguments = run_command(f"gdb() {{ ls -- \"$2\" \"$4\"; }}; {debug_command}", project.root)
    assert ".small" in arguments
    original_size = (project / name).stat().st_size
    run_command(find_listed_command(report, "(?:strip|objcopy) --strip-all"), project.root)
    assert (project / name).stat().st_size < original_size


@pytest.mark.parametrize("output", [f"{QUOTED_NAME}.c", f"{ESCAPED_NAME}.c", "app/app.c", "app/app",
                                    "merged.txt"], ids=ascii)
def test_merge_command_in_the_report_and_the_banner(project, output):
    project.write(PROGRAM).run("mkdir app")
    args = ["merge", "main.c", "scale.c", f"-o{output}"]
    report = run_tare(*args, cwd=project.root).stdout
    command = json.loads(run_tare(*args, "--format", "json", cwd=project.root).stdout)["command"]
    assert command in report.splitlines()
    merged_path = project / output
    banner_command = find_listed_command(merged_path.read_text(), "cc")
    for each, directory in (command, project.root), (banner_command, merged_path.parent):
        existing_paths = set(project.root.rglob("*"))
        run_command(each, directory)
        [program] = set(project.root.rglob("*")) - existing_paths
        assert project.run("env", program) == "42\n"
        program.unlink()


def test_merge_command_names_a_compiler_that_is_not_on_the_path(project):
    project.write(PROGRAM).run("mkdir tools")
    (project / "tools/vendor-gcc").symlink_to(shutil.which("gcc"))
    record(project, BUILD.replace("gcc", "tools/vendor-gcc"))
    report = run_tare("merge", "-o", "merged.c", cwd=project.root).stdout
    run_command(find_listed_command(report, "vendor-gcc"), project.root)


@pytest.mark.parametrize("name", ["-[a]* `b`.c", "a\\b.c"])
def test_suggested_exclusion_matches_its_source(project, name):
    project.write({"main.c": PROGRAM["main.c"], name: PROGRAM["scale.c"]})
    record(project, 'gcc -c main.c && gcc -fshort-enums -c "./$NAME" -o scale.o\n'
                    "gcc main.o scale.o -o app", env={"NAME": name})
    error = run_tare("merge", "-o", "merged.c", cwd=project.root, status=3).stderr
    run_command("tare merge -o merged.c " + re.search("--exclude .*", error)[0], project.root)


@NAMES
def test_git_apply_command(project, name):
    project.write({
        "table.h": f"const int table[] = {TABLE};",
        "one.cpp": '#include "table.h"\nint one(int index) { return table[index]; }',
        "main.cpp": '#include "table.h"\nint one(int);\n'
                    "int main(int argc, char **) { return one(argc) + table[argc]; }"})
    record(project, "g++ -std=c++17 -c one.cpp main.cpp && g++ one.o main.o -o app")
    report = run_tare("fix", "app", f"-o{name}", cwd=project.root).stdout
    run_command(find_listed_command(report, "git apply"), project.root)
    assert "inline" in (project / "table.h").read_text()
